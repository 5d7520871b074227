#include "core/wire/sse.h"
#include "tests/support/support.h"

static struct slice data_of(const char *event)
{
    return sse_data(test_arena(), slice_of(event));
}

TEST(a_stream_is_known_by_its_media_type)
{
    struct message *m = test_response(test_arena(), 200, "{}");
    assert_false(message_is_event_stream(m));
    m->headers.items[0].value = S("Text/Event-Stream; charset=utf-8");
    assert_true(message_is_event_stream(m));
}

TEST(events_end_at_a_blank_line_of_any_kind)
{
    struct slice rest = S("data: a\n\nid: 1\r\ndata: b\r\n\r\ndata: c\r\rdata: cut");
    assert_text(sse_next_event(&rest), "data: a\n\n");
    assert_text(sse_next_event(&rest), "id: 1\r\ndata: b\r\n\r\n");
    assert_text(sse_next_event(&rest), "data: c\r\r");
    assert_text(sse_next_event(&rest), "data: cut");
    assert_text(sse_next_event(&rest), "");
}

TEST(data_lines_are_joined_and_lose_one_space)
{
    assert_text(data_of("data:a\nevent: x\ndata:  b: c\r\ndata\n\n"), "a\n b: c\n");
    assert_text(data_of("\uFEFFdata: first\n\n"), "first");
    assert_text(data_of(": data: comment\nData: x\ndata : y\ndatum: z\n\n"), "");
}

TEST(a_field_is_given_in_place)
{
    struct slice whole = S("data: 1\nevent: delta\n\n"), event = whole, value;
    assert_true(sse_next_field(&event, "event", &value));
    assert_text(value, "delta");
    assert_ptr_equal(value.ptr, whole.ptr + 15);
    assert_false(sse_next_field(&event, "event", &value));
}

TEST(any_text_survives_being_sent_as_an_event)
{
    const char *endings[] = {"\n", "\r\n", "\r"};
    uint64_t seed = 1;
    for (size_t round = 0; round < 1500; round++) {
        const char *ending = endings[round % COUNT_OF(endings)];
        struct slice text = test_random_text(&seed, S("a :\n"), 20);
        AUTO_BUFFER struct buffer stream = {0};
        for (struct slice rest = arena_printf(test_arena(), "%s\n", text.ptr); rest.len;) {
            struct slice line = slice_cut(&rest, '\n');
            buffer_printf(&stream, "data: %.*s%s: comment%s", FMT(line), ending, ending);
        }
        buffer_printf(&stream, "%sdata: next", ending);
        struct slice rest = buffer_slice(&stream);
        assert_slice(sse_data(test_arena(), sse_next_event(&rest)), text);
        assert_text(rest, "data: next");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_is_known_by_its_media_type),
        cmocka_unit_test(events_end_at_a_blank_line_of_any_kind),
        cmocka_unit_test(data_lines_are_joined_and_lose_one_space),
        cmocka_unit_test(a_field_is_given_in_place),
        cmocka_unit_test(any_text_survives_being_sent_as_an_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
