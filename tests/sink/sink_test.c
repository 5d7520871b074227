#include "sink/sink.h"
#include "tests/support/support.h"

#define ORDER "GET http://shop.test/orders/7"
#define CANCEL "POST http://shop.test/orders/7/cancel"
#define REFUND "POST http://shop.test/refunds"
#define MODEL "POST http://model.test/v1/chat/completions"

struct bench {
    struct agent_case *recorded, *candidate;
    alias_list aliases;
    struct sink *sink;
    const struct call *last;
};

static void bench_free(struct bench *b)
{
    case_free(b->candidate);
    case_free(b->recorded);
}

#define BENCH(name) \
    AUTO(bench_free) struct bench name = {.recorded = case_new()}; \
    test_add_turn(name.recorded, "{}", "{}")

static void begin_case(struct bench *b)
{
    case_free(b->candidate);
    b->candidate = case_new();
    b->aliases = (alias_list){0};
    b->sink = sink_new(&(struct sink_options){b->recorded, b->candidate, &b->aliases});
    sink_begin_turn(b->sink, &b->recorded->turns.items[0]);
}

static struct slice ask(struct bench *b, const char *line, const char *body)
{
    b->last = sink_answer(b->sink, test_request(&b->candidate->arena, line, body));
    return b->last->response->body;
}

TEST(reads_follow_the_writes_made_so_far)
{
    BENCH(b);
    test_add_call(b.recorded, CALL_READ, ORDER, "", "open");
    test_add_call(b.recorded, CALL_WRITE, CANCEL, "", "done");
    test_add_call(b.recorded, CALL_READ, ORDER, "", "cancelled");
    for (int round = 0; round < 2; round++) {
        begin_case(&b);
        assert_text(ask(&b, ORDER, ""), "open");
        assert_text(ask(&b, ORDER, ""), "open");
        assert_true(sink_awaits_actions(b.sink));
        assert_text(ask(&b, CANCEL, ""), "done");
        assert_false(sink_awaits_actions(b.sink));
        assert_text(ask(&b, ORDER, ""), "cancelled");
    }
    begin_case(&b);
    ask(&b, CANCEL, "");
    assert_text(ask(&b, ORDER, ""), "cancelled");
}

TEST(the_result_of_a_write_never_made_is_never_shown)
{
    BENCH(b);
    test_add_call(b.recorded, CALL_WRITE, CANCEL, "", "done");
    test_add_call(b.recorded, CALL_READ, ORDER, "", "cancelled");
    test_add_call(b.recorded, CALL_READ, "GET http://shop.test/hours", "", "nine to five");
    begin_case(&b);
    assert_text(ask(&b, ORDER, ""), "{}");
    assert_int_equal(b.last->answered_by, ANSWERED_BY_STAND_IN);
    assert_text(ask(&b, "GET http://shop.test/hours", ""), "nine to five");
}

TEST(a_poll_gets_its_answers_in_order_but_not_before_their_turn)
{
    BENCH(b);
    test_add_call(b.recorded, CALL_READ, ORDER, "", "queued");
    test_add_call(b.recorded, CALL_READ, ORDER, "", "packed");
    test_add_turn(b.recorded, "{}", "{}");
    test_add_call(b.recorded, CALL_READ, ORDER, "", "sent");
    begin_case(&b);
    assert_text(ask(&b, ORDER, ""), "queued");
    assert_text(ask(&b, ORDER, ""), "packed");
    assert_text(ask(&b, ORDER, ""), "packed");
    sink_begin_turn(b.sink, &b.recorded->turns.items[1]);
    assert_text(ask(&b, ORDER, ""), "sent");
}

TEST(a_changed_write_is_answered_in_the_recorded_shape)
{
    BENCH(b);
    test_add_call(b.recorded, CALL_WRITE, REFUND, "{\"amount\":40}",
                  "{\"id\":\"re_17\", \"amount\":40,\"fee\":40}")
        ->response->status = 201;
    test_add_call(b.recorded, CALL_WRITE, "DELETE http://shop.test/orders/A7", "", "{\"order\":\"A7\"}");
    begin_case(&b);
    assert_text(ask(&b, REFUND, "{\"amount\":400}"), "{\"id\":\"re_17\", \"amount\":400,\"fee\":40}");
    assert_int_equal(b.last->response->status, 201);
    assert_text(message_header(b.last->response, "x-understudy"), "stand-in");
    assert_text(ask(&b, REFUND, "{\"amount\":5}"), "{\"id\":\"re_18\", \"amount\":5,\"fee\":40}");
    assert_text(ask(&b, "DELETE http://shop.test/orders/B9", ""), "{\"order\":\"B9\"}");
    assert_text(ask(&b, "POST http://shop.test/coupons", "{\"off\":5}"), "{\"id\":\"stand-in-2\",\"off\":5}");
    assert_int_equal(b.candidate->turns.items[0].calls.count, 4);
}

TEST(an_action_on_another_id_is_no_longer_awaited)
{
    BENCH(b);
    test_add_call(b.recorded, CALL_WRITE, CANCEL, "", "done");
    begin_case(&b);
    ask(&b, REFUND, "{}");
    assert_true(sink_awaits_actions(b.sink));
    ask(&b, "POST http://shop.test/orders/8/cancel", "");
    assert_false(sink_awaits_actions(b.sink));
}

TEST(a_retry_under_one_key_gets_the_same_answer)
{
    BENCH(b);
    begin_case(&b);
    struct slice first = ask(&b, REFUND, "{\"idempotency_key\":\"k\"}");
    assert_slice(ask(&b, REFUND, "{\"idempotency_key\":\"k\"}"), first);
    assert_true(slice_contains(ask(&b, REFUND, "{\"idempotency_key\":\"j\"}"), S("stand-in-2")));
}

TEST(a_minted_id_comes_back_as_the_candidate_sent_it)
{
    BENCH(b);
    const char *old = "{\"ref\":\"0b0f6a52-6c0e-4f0b-9d55-0e0c3c9c1a01\"}",
               *new = "{\"ref\":\"7d1c2f9e-3a44-4b6f-8c21-5f6e7d8c9b02\"}";
    test_add_call(b.recorded, CALL_WRITE, REFUND, old, old);
    begin_case(&b);
    assert_text(ask(&b, REFUND, new), new);
    assert_int_equal(b.last->answered_by, ANSWERED_BY_RECORDING);
}

TEST(model_replies_come_in_order_unless_a_request_is_recognised)
{
    BENCH(b);
    const char *tool = "{\"choices\":[{\"message\":{\"tool_calls\":[{\"id\":\"a\"}]}}]}";
    test_add_call(b.recorded, CALL_MODEL, MODEL, "[1]", tool);
    test_add_call(b.recorded, CALL_MODEL, MODEL, "[2]", "two");
    test_add_call(b.recorded, CALL_MODEL, MODEL, "[3]", "three");
    begin_case(&b);
    assert_text(ask(&b, MODEL, "[3]"), "three");
    assert_text(ask(&b, MODEL, "[9]"), tool);
    assert_text(ask(&b, MODEL, "[9]"), "two");
    assert_text(ask(&b, MODEL, "[1]"), "two");
    assert_int_equal(b.last->answered_by, ANSWERED_BY_STAND_IN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_follow_the_writes_made_so_far),
        cmocka_unit_test(the_result_of_a_write_never_made_is_never_shown),
        cmocka_unit_test(a_poll_gets_its_answers_in_order_but_not_before_their_turn),
        cmocka_unit_test(a_changed_write_is_answered_in_the_recorded_shape),
        cmocka_unit_test(an_action_on_another_id_is_no_longer_awaited),
        cmocka_unit_test(a_retry_under_one_key_gets_the_same_answer),
        cmocka_unit_test(a_minted_id_comes_back_as_the_candidate_sent_it),
        cmocka_unit_test(model_replies_come_in_order_unless_a_request_is_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
