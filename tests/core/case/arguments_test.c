#include "core/case/arguments.h"
#include "tests/support/support.h"

TEST(brackets_and_repeats_unfold)
{
    const char *const rows[][2] = {
        {"", "{}"},
        {"a=1+2&b", "{\"a\":\"1 2\",\"b\":\"\"}"},
        {"a[b]=1&a%5Bc%5D[d]=2", "{\"a\":{\"b\":\"1\",\"c\":{\"d\":\"2\"}}}"},
        {"a[]=1&a[]=2&b=3&b=4", "{\"a\":[\"1\",\"2\"],\"b\":[\"3\",\"4\"]}"},
        {"a[0][x]=1&a[1][x]=2&a[0][y]=3", "{\"a\":[{\"x\":\"1\",\"y\":\"3\"},{\"x\":\"2\"}]}"},
        {"a[7]=1", "{\"a\":{\"7\":\"1\"}}"},
        {"a=1&a[b]=2", "{\"a\":{\"\":\"1\",\"b\":\"2\"}}"},
        {"a[b=%22", "{\"a[b\":\"\\\"\"}"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_text(arguments_of_form(test_arena(), slice_of(rows[i][0]))->raw, rows[i][1]);
}

TEST(a_request_gives_its_arguments_however_it_was_sent)
{
    struct arena *arena = test_arena();
    struct message *form = test_request(arena, "POST http://shop.test/refunds", "amount=5");
    assert_null(arguments_of_request(arena, form));
    message_add_header(arena, form, S("content-type"), S("application/x-www-form-urlencoded"));
    const struct message *requests[] = {
        form,
        test_request(arena, "POST http://shop.test/refunds?amount=5", ""),
        test_request(arena, "POST http://shop.test/refunds", "{\"amount\":5}"),
        test_request(arena, "POST http://shop.test/mcp",
                     "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/"
                     "call\",\"params\":{\"name\":\"refund\",\"arguments\":{\"amount\":5}}}"),
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_text(json_text(arena, json_get(arguments_of_request(arena, requests[i]), "amount")), "5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(brackets_and_repeats_unfold),
        cmocka_unit_test(a_request_gives_its_arguments_however_it_was_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
