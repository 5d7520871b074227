#include "core/wire/message.h"
#include "tests/support/support.h"

static struct message *with_header(struct arena *arena, const char *name, const char *value)
{
    struct message *m = test_request(arena, "POST https://shop.test/refunds?x=1", "amount=40");
    message_add_header(arena, m, arena_copy(arena, slice_of(name)), arena_copy(arena, slice_of(value)));
    return m;
}

TEST(the_first_header_of_a_name_is_found_in_any_case)
{
    struct message *m = with_header(test_arena(), "Set-Cookie", "a=1");
    message_add_header(test_arena(), m, S("set-cookie"), S("b=2"));
    assert_text(message_header(m, "SET-COOKIE"), "a=1");
    assert_int_equal(m->headers.count, 2);
}

TEST(an_empty_header_differs_from_none)
{
    struct message m = {0};
    message_add_header(test_arena(), &m, S("x-empty"), (struct slice){0});
    assert_non_null(message_header(&m, "x-empty").ptr);
    assert_null(message_header(&m, "x-empt").ptr);
    assert_null(message_header(NULL, "x-empty").ptr);
}

TEST(a_media_type_has_no_parameters)
{
    assert_text(message_media_type(with_header(test_arena(), "Content-Type", "Text/HTML ; charset=utf-8")),
                "Text/HTML");
    assert_text(message_media_type(with_header(test_arena(), "accept", "text/html")), "");
}

TEST(a_copy_outlives_its_original)
{
    struct arena first = {0};
    struct message *m = with_header(&first, "x-request-id", "r1");
    *list_push(&first, &m->trailers) =
        (struct header){arena_copy(&first, S("grpc-status")), arena_copy(&first, S("0"))};
    m->omitted = arena_copy(&first, S(OMITTED_GAP));
    m->ended_ns = 7;
    struct message *copy = message_copy(test_arena(), m);
    arena_free(&first);
    assert_text(arena_printf(test_arena(), "%.*s %.*s %.*s %.*s %.*s %.*s", FMT(copy->method),
                             FMT(copy->scheme), FMT(copy->host), FMT(copy->target), FMT(copy->body),
                             FMT(copy->omitted)),
                "POST https shop.test /refunds?x=1 amount=40 gap");
    assert_text(message_header(copy, "x-request-id"), "r1");
    assert_text(copy->trailers.items[0].name, "grpc-status");
    assert_text(copy->trailers.items[0].value, "0");
    assert_int_equal(copy->ended_ns, 7);
}

TEST(transport_headers_are_known)
{
    assert_true(header_is_transport(S("Transfer-Encoding")));
    assert_true(header_is_transport(S("content-length")));
    assert_false(header_is_transport(S("content-type")));
    assert_false(header_is_transport(S("traceparent")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_header_of_a_name_is_found_in_any_case),
        cmocka_unit_test(an_empty_header_differs_from_none),
        cmocka_unit_test(a_media_type_has_no_parameters),
        cmocka_unit_test(a_copy_outlives_its_original),
        cmocka_unit_test(transport_headers_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
