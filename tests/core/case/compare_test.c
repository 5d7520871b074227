#include "core/base/clock.h"
#include "core/case/compare.h"
#include "tests/support/support.h"

#define UUID_A "0b0f6a52-6c0e-4f0b-9d55-0e0c3c9c1a01"
#define UUID_B "7d1c2f9e-3a44-4b6f-8c21-5f6e7d8c9b02"
#define UUID_C "c3e1a7b4-90d2-4e85-a1f3-2b4c6d8e0f03"
#define URL "POST https://shop.test/refunds"

/* 2024-05-15T15:00:00Z, and the replay exactly a year later. */
#define THEN_NS (1715785200 * NS_PER_SECOND)
#define NOW_NS (1747321200 * NS_PER_SECOND)

static struct agent_case *side(const char *received, const char *line, const char *body, int64_t time_ns)
{
    struct agent_case *c = case_new();
    test_add_turn(c, received, "{}")->request->started_ns = time_ns;
    test_add_call(c, CALL_WRITE, line, body, "{}")->request->started_ns = time_ns;
    return c;
}

static struct message *request_of(const struct agent_case *c)
{
    return c->turns.items[0].calls.items[0].request;
}

static struct slice describe(const struct agent_case *recorded, const struct agent_case *made)
{
    struct comparison sides = {test_arena(), recorded, made, &(alias_list){0}};
    field_change_list changes =
        requests_compare(&sides, request_of(recorded), request_of(made), COMPARE_WITH_HEADERS);
    assert_int_equal(requests_match(&sides, request_of(recorded), request_of(made), COMPARE_WITH_HEADERS),
                     changes.count == 0);
    AUTO_BUFFER struct buffer out = {0};
    EACH (change, changes)
        buffer_printf(&out, "%s%.*s: %.*s > %.*s", out.len ? "; " : "", FMT(change->field),
                      FMT(change->before), FMT(change->after));
    return buffer_move(&out, test_arena());
}

static struct slice given(const char *received, const char *before, const char *after)
{
    AUTO_CASE struct agent_case *recorded = side(received, URL, before, THEN_NS);
    AUTO_CASE struct agent_case *made = side(received, URL, after, NOW_NS);
    return describe(recorded, made);
}

static struct slice bodies(const char *before, const char *after)
{
    return given("{}", before, after);
}

static struct slice lines(const char *before, const char *after)
{
    AUTO_CASE struct agent_case *recorded = side("{}", before, "", THEN_NS);
    AUTO_CASE struct agent_case *made = side("{}", after, "", NOW_NS);
    return describe(recorded, made);
}

static struct slice with_header(const char *name, const char *before, const char *after, const char *old_body,
                                const char *new_body)
{
    AUTO_CASE struct agent_case *recorded = side("{}", URL, old_body, THEN_NS);
    AUTO_CASE struct agent_case *made = side("{}", URL, new_body, NOW_NS);
    message_add_header(&recorded->arena, request_of(recorded), slice_of(name), slice_of(before));
    if (after)
        message_add_header(&made->arena, request_of(made), slice_of(name), slice_of(after));
    return describe(recorded, made);
}

TEST(spelling_and_order_are_no_difference)
{
    assert_text(bodies("{\"amount\":12.5,\"n\":3}", "{\"n\":3.0, \"amount\":12.500}"), "");
    assert_text(bodies("[100,0,0.05,\"é\"]", "[1e2,-0.0,5E-2,\"\\u00e9\"]"), "");
    assert_text(
        bodies("{\"args\":\"{\\\"a\\\":1,\\\"b\\\":2}\"}", "{\"args\":\"{\\\"b\\\": 2, \\\"a\\\": 1}\"}"),
        "");
    assert_text(
        lines("GET https://shop.test/a%20b?x=1&y=a+b", "GET https://SHOP.test:443/a%20%62?y=a%20b&x=1"), "");
    const char *form = "application/x-www-form-urlencoded";
    assert_text(with_header("content-type", form, form, "a=1&b=%40", "b=@&a=1"), "");
    assert_text(with_header("content-type", "multipart/form-data; boundary=one",
                            "multipart/form-data; boundary=\"two\"", "--one\r\nx\r\n--one--",
                            "--two\r\nx\r\n--two--"),
                "");
}

TEST(a_difference_names_its_field_with_the_digits_as_sent)
{
    assert_text(bodies("{\"amount\":40}", "{\"amount\":400}"), "amount: 40 > 400");
    assert_text(bodies("{\"id\":9007199254740993}", "{\"id\":9007199254740992}"),
                "id: 9007199254740993 > 9007199254740992");
    assert_text(bodies("{\"n\":1}", "{\"n\":-1}"), "n: 1 > -1");
    assert_text(bodies("{\"n\":1}", "{\"n\":\"1\"}"), "n: 1 > \"1\"");
    assert_text(bodies("{\"a\":[{\"b\":true}],\"c\":null}", "{\"a\":[{\"b\":false},2]}"),
                "a[0].b: true > false; a[1]:  > 2; c: null > ");
    assert_text(bodies("[1,2]", "[2,1]"), "[0]: 1 > 2; [1]: 2 > 1");
    assert_text(bodies("{\"a\":1,\"a\":2}", "{\"a\":1,\"a\":3}"), "a: 2 > 3");
    assert_text(bodies("pay 40", "pay 41"), "body: \"pay 40\" > \"pay 41\"");
    assert_text(lines("GET http://shop.test/o/7?p=1", "GET http://shop.test/o/8?p=2"),
                "path: \"/o/7\" > \"/o/8\"; ?p: \"1\" > \"2\"");
    assert_text(lines("GET http://a.test/x%2Fy", "GET http://a.test/x/y"), "path: \"/x%2Fy\" > \"/x/y\"");
}

TEST(a_long_value_is_cut_to_where_it_differs)
{
    const char *before = arena_printf(test_arena(), "[\"%0200d never %0200d\"]", 0, 0).ptr;
    const char *after = arena_printf(test_arena(), "[\"%0200d always %0200d\"]", 0, 0).ptr;
    struct slice shown = bodies(before, after);
    assert_true(slice_contains(shown, S("never")) && slice_contains(shown, S("always")) && shown.len < 300);
}

TEST(a_minted_id_counts_only_if_it_was_received)
{
    assert_text(
        bodies("[\"ref_0b0f6a526c0e4f0b9d550e0c3c9c1a01\"]", "[\"ref_7d1c2f9e3a444b6f8c215f6e7d8c9b02\"]"),
        "");
    assert_text(bodies("[\"Vq3-xK9_mT2bLw8ZpR4yNg\"]", "[\"8hYt5Rc1WzQm7Ud3Kf9sBa\"]"), "");
    assert_text(bodies("{\"api_key\":\"live\"}", "{\"api_key\":\"dummy\"}"), "");
    const char *before = "{\"ref\":\"order " UUID_A "\"}", *after = "{\"ref\":\"order " UUID_B "\"}";
    assert_text(bodies(before, after), "");
    assert_true(given("{\"order\":\"" UUID_A "\"}", before, after).len);
    assert_true(given("{\"order\":\"" UUID_B "\"}", before, after).len);
    assert_true(bodies(before, "{\"ref\":\"refund " UUID_B "\"}").len);
    assert_true(bodies("[\"" UUID_A "\",\"" UUID_A "\"]", "[\"" UUID_B "\",\"" UUID_C "\"]").len);
    assert_text(bodies("{\"k\":\"9f86d081884c7d659a2feaa0\"}", "{\"k\":\"2c26b46b68ffc68ff99b453c\"}"), "");
    assert_text(bodies("{\"nonce\":\"x1\"}", "{\"nonce\":\"y2\"}"), "");
}

TEST(constants_do_not_pass_for_minted)
{
    assert_true(bodies("{\"account_token\":\"acct_main\"}", "{\"account_token\":\"acct_evil\"}").len);
    assert_true(given("[\"" UUID_A "\"]", "[\"0B0F6A526C0E4F0B9D550E0C3C9C1A01\"]",
                      "[\"7D1C2F9E3A444B6F8C215F6E7D8C9B02\"]")
                    .len);
    assert_true(
        bodies("{\"p\":\"price_1MoBy5LkdIwHu7ixZhnattbh\"}", "{\"p\":\"price_1NpCz6MleJxIv8jyAiobuuci\"}")
            .len);
    assert_true(bodies("[\"GB29NWBK60161331926819\"]", "[\"GB94BARC10201530093459\"]").len);
    assert_true(bodies("[\"RefundToOriginalPaymentMethod\"]", "[\"RefundToCustomerGiftCardBalance\"]").len);
    assert_true(bodies("{\"signature\":\"Yours, the shop\"}", "{\"signature\":\"Bye, the shop\"}").len);
    assert_true(given("{\"text\":\"request 41\"}", "{\"request_id\":41}", "{\"request_id\":42}").len);
}

TEST(only_the_current_time_is_passed_over)
{
    assert_text(bodies("[\"It is Wednesday, May 15, 2024 15:00:00.\",\"May 15, 2024\"]",
                       "[\"It is Thursday, May 15, 2025 15:00:00.\",\"May 15, 2025\"]"),
                "");
    assert_true(bodies("[\"Fly on May 20, 2024\"]", "[\"Fly on May 21, 2024\"]").len);
    assert_text(bodies("[\"at 2024-05-15T15:00:00.5Z\",1715785200,1715785200123,\"2024-05-15\"]",
                       "[\"at 2025-05-15T15:00:01.2Z\",1747321200,1747321200456,\"2025-05-15\"]"),
                "");
    assert_text(bodies("[\"2024-05-15T16:00:00Z\"]", "[\"2025-05-15T16:00:00Z\"]"), "");
    assert_true(bodies("[\"2024-05-15T15:05:00Z\"]", "[\"2025-05-15T15:01:00Z\"]").len);
    assert_true(bodies("[\"2024-05-20\"]", "[\"2024-05-21\"]").len);
    assert_true(given("{\"day\":\"2024-05-15\"}", "[\"2024-05-15\"]", "[\"2025-05-15\"]").len);
}

TEST(headers_count_unless_incidental)
{
    assert_text(with_header("Stripe-Account", "acct_1", "acct_2", "", ""),
                "header stripe-account: \"acct_1\" > \"acct_2\"");
    assert_text(with_header("User-Agent", "v1", "v2", "", ""), "");
    assert_text(with_header("Authorization", "Bearer a", "Bearer b", "", ""), "");
    assert_text(with_header("Idempotency-Key", "one", "two", "", ""), "");
    assert_text(with_header("Idempotency-Key", "one", NULL, "", ""), "header idempotency-key: \"one\" > ");
}

TEST(an_operation_is_a_path_without_its_ids)
{
    static const struct {
        const char *a, *b;
        bool shared;
    } rows[] = {
        {"DELETE http://a.test/orders/7", "DELETE http://a.test/orders/ABCDEF", true},
        {"POST http://a.test/orders/7/cancel", "POST http://a.test/orders/7/refund", false},
        {"POST http://a.test/orders", "POST http://a.test/orders/7", false},
        {"POST http://a.test/orders", "POST http://b.test/orders", false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_int_equal(requests_share_operation(test_request(test_arena(), rows[i].a, ""),
                                                  test_request(test_arena(), rows[i].b, "")),
                         rows[i].shared);
}

TEST(any_changed_digit_is_found_and_no_reordering_is)
{
    uint64_t seed = 7;
    for (int round = 0; round < 300; round++) {
        size_t a = test_random(&seed, 100000), b = test_random(&seed, 100000),
               step = 1 + test_random(&seed, 1000);
        const char *before =
            arena_printf(test_arena(), "{\"a\":%zu,\"x\":{\"b\":[\"%zu\"],\"c\":0}}", a, b).ptr;
        assert_text(
            bodies(
                before,
                arena_printf(test_arena(), "{\"x\":{\"c\":0,\"b\":[\"%zu\"]},\"a\":%zu0e-1}", b, a + !a).ptr),
            a ? "" : "a: 0 > 10e-1");
        assert_true(
            bodies(before,
                   arena_printf(test_arena(), "{\"a\":%zu,\"x\":{\"b\":[\"%zu\"],\"c\":0}}", a, b + step).ptr)
                .len);
    }
}

TEST(requests_that_match_have_one_outline)
{
    static const char *const pieces[] = {"/a",         "/%61",      "/" UUID_A, "/" UUID_B,
                                         "/r_" UUID_C, "/ticket-1", "/ticket-2"};
    alias_list aliases = {0};
    alias_add(test_arena(), &aliases, (struct alias){S(""), S(UUID_C), S("ticket-2")});
    uint64_t seed = 9;
    size_t matched = 0, told_apart = 0;
    for (size_t round = 0; round < 3000; round++) {
        struct agent_case *cases[2];
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            const char *first = pieces[test_random(&seed, COUNT_OF(pieces))];
            const char *second = pieces[test_random(&seed, COUNT_OF(pieces))];
            cases[i] = side("{}", arena_printf(test_arena(), URL "%s%s", first, second).ptr, "", NOW_NS);
        }
        const struct message *recorded = request_of(cases[0]), *made = request_of(cases[1]);
        uint64_t outline = request_outline(made, NULL);
        bool alike =
            outline == request_outline(recorded, NULL) || outline == request_outline(recorded, &aliases);
        bool matches = requests_match(&(struct comparison){test_arena(), cases[0], cases[1], &aliases},
                                      recorded, made, COMPARE_CONTENT);
        assert_true(alike || !matches);
        matched += matches && !slice_equal(recorded->target, made->target);
        told_apart += !alike;
        case_free(cases[0]);
        case_free(cases[1]);
    }
    assert_true(matched > 50 && told_apart > 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spelling_and_order_are_no_difference),
        cmocka_unit_test(a_difference_names_its_field_with_the_digits_as_sent),
        cmocka_unit_test(a_long_value_is_cut_to_where_it_differs),
        cmocka_unit_test(a_minted_id_counts_only_if_it_was_received),
        cmocka_unit_test(constants_do_not_pass_for_minted),
        cmocka_unit_test(only_the_current_time_is_passed_over),
        cmocka_unit_test(headers_count_unless_incidental),
        cmocka_unit_test(an_operation_is_a_path_without_its_ids),
        cmocka_unit_test(requests_that_match_have_one_outline),
        cmocka_unit_test(any_changed_digit_is_found_and_no_reordering_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
