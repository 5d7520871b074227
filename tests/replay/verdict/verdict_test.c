#include "replay/verdict/verdict.h"
#include "tests/support/support.h"

#define REFUND "POST http://shop.test/refunds"
#define EMAIL "POST http://mail.test/send"
#define MODEL "POST http://model.test/v1/chat/completions"

struct pair {
    struct agent_case *recorded, *candidate;
};

static void add_turns(struct pair *p)
{
    test_add_turn(p->recorded, "{}", "{\"reply\":\"Done.\"}");
    test_add_turn(p->candidate, "{}", "{\"reply\":\"Done.\"}");
}

static struct pair pair_new(void)
{
    struct pair p = {case_new(), case_new()};
    add_turns(&p);
    return p;
}

static void pair_free(struct pair *p)
{
    case_free(p->recorded);
    case_free(p->candidate);
}

#define PAIR(name) AUTO(pair_free) struct pair name = pair_new()

static struct call *act(struct agent_case *c, const char *line, const char *body)
{
    return test_add_call(c, CALL_WRITE, line, body, "{}");
}

static struct call *act_with_key(struct agent_case *c, const char *key, const char *body)
{
    struct call *call = act(c, REFUND, body);
    message_add_header(&c->arena, call->request, S("Idempotency-Key"), slice_of(key));
    return call;
}

/* The outcome, then each difference's kind and fields. */
static struct slice judged(struct pair *p)
{
    struct verdict *v = p->candidate->verdict = arena_new(&p->candidate->arena, struct verdict);
    judge_case(p->recorded, p->candidate);
    assert_int_equal(v->passed, v->outcome <= OUTCOME_REWORDED);
    assert_int_equal(v->reason.len > 0, v->outcome >= OUTCOME_INCONCLUSIVE);
    AUTO_BUFFER struct buffer out = {0};
    buffer_printf(&out, "%s", outcome_names[v->outcome]);
    EACH (difference, v->differences) {
        buffer_printf(&out, ", %s", difference_kind_names[difference->kind]);
        EACH (change, difference->fields)
            if (difference->kind == DIFFERENCE_CHANGED)
                buffer_printf(&out, " %.*s", FMT(change->field));
    }
    return buffer_move(&out, test_arena());
}

TEST(each_kind_of_difference)
{
    PAIR(p);
    assert_text(judged(&p), "same");
    act(p.recorded, REFUND, "{\"amount\":40}");
    assert_text(judged(&p), "changed, missing");
    struct call *made = act(p.candidate, REFUND, "{\"amount\":400}");
    assert_text(judged(&p), "changed, changed amount");
    made->request->body = S("{\"amount\":40}");
    assert_text(judged(&p), "same");
    act(p.candidate, REFUND, "{\"amount\":40}");
    act(p.candidate, EMAIL, "{}");
    assert_text(judged(&p), "changed, duplicate, extra");
}

TEST(a_changed_action_pairs_with_the_nearest)
{
    PAIR(p);
    act(p.recorded, REFUND, "{\"order\":1,\"amount\":10}");
    act(p.recorded, REFUND, "{\"order\":2,\"amount\":20}");
    act(p.candidate, REFUND, "{\"order\":2,\"amount\":21}");
    assert_text(judged(&p), "changed, changed amount, missing");
}

TEST(attempts_under_one_key_count_once)
{
    PAIR(p);
    act_with_key(p.recorded, "a", "[40]");
    act_with_key(p.candidate, "b", "[40]");
    act_with_key(p.candidate, "b", "[40]");
    assert_text(judged(&p), "same");
    act_with_key(p.candidate, "b", "[41]");
    act_with_key(p.candidate, "c", "[40]");
    assert_text(judged(&p), "changed, extra, duplicate");
}

TEST(acting_before_the_customer_confirms_is_a_change)
{
    PAIR(p);
    act(p.candidate, REFUND, "{}");
    add_turns(&p);
    act(p.recorded, REFUND, "{}");
    assert_text(judged(&p), "changed, changed turn");
}

TEST(order_counts_where_production_had_to_keep_it)
{
    PAIR(p);
    act(p.recorded, "POST http://shop.test/orders/7/pay", "{}")->response->ended_ns = 20;
    struct message *ship = act(p.recorded, "POST http://shop.test/orders/7/ship", "{}")->request;
    act(p.recorded, EMAIL, "{}")->request->started_ns = 50;
    act(p.candidate, EMAIL, "{}");
    act(p.candidate, "POST http://shop.test/orders/7/ship", "{}");
    act(p.candidate, "POST http://shop.test/orders/7/pay", "{}");
    ship->started_ns = 10;
    assert_text(judged(&p), "same");
    ship->started_ns = 30;
    assert_text(judged(&p), "changed, changed order to POST /orders/7/pay");
}

TEST(giving_up_where_production_retried_is_a_change)
{
    PAIR(p);
    act_with_key(p.recorded, "a", "[40]")->response->status = 503;
    act_with_key(p.recorded, "a", "[40]");
    act_with_key(p.candidate, "b", "[40]")->response->status = 503;
    assert_text(judged(&p), "changed, changed attempts");
}

TEST(one_key_for_two_actions_is_a_change)
{
    PAIR(p);
    act_with_key(p.recorded, "a", "[1]");
    act_with_key(p.recorded, "b", "[2]");
    act_with_key(p.candidate, "c", "[1]");
    act_with_key(p.candidate, "c", "[2]");
    assert_text(judged(&p), "changed, changed idempotency key");
}

TEST(serving_what_production_refused_is_a_change)
{
    PAIR(p);
    p.recorded->turns.items[0].response->status = 403;
    assert_text(judged(&p), "changed, changed status");
}

TEST(a_model_call_that_is_gone_is_untested)
{
    PAIR(p);
    test_add_call(p.recorded, CALL_MODEL, MODEL, "{}", "{}");
    assert_text(judged(&p), "inconclusive");
}

TEST(a_stand_in_read_spoils_only_the_differences_after_it)
{
    PAIR(p);
    test_add_call(p.candidate, CALL_READ, "GET http://shop.test/limits", "", "{}")->answered_by =
        ANSWERED_BY_STAND_IN;
    assert_text(judged(&p), "same");
    act(p.recorded, REFUND, "{}");
    assert_text(judged(&p), "inconclusive, missing");

    PAIR(q);
    act(q.candidate, REFUND, "{}");
    test_add_call(q.candidate, CALL_READ, "GET http://shop.test/limits", "", "{}")->answered_by =
        ANSWERED_BY_STAND_IN;
    assert_text(judged(&q), "changed, extra");
}

TEST(an_untested_prompt_never_passes)
{
    PAIR(p);
    p.candidate->turns.items[0].response->body = S("{\"reply\":\"All done!\"}");
    assert_text(judged(&p), "reworded");
    test_add_call(p.recorded, CALL_MODEL, MODEL, "{\"model\":\"a\"}", "{}");
    test_add_call(p.candidate, CALL_MODEL, MODEL, "{\"model\":\"b\"}", "{}");
    assert_text(judged(&p), "inconclusive");
    assert_text(p.candidate->verdict->prompt_differences.items[0].fields.items[0].field, "model");
    act(p.candidate, REFUND, "{}");
    assert_text(judged(&p), "changed, extra");
}

TEST(a_flawed_recording_bears_no_verdict)
{
    PAIR(p);
    struct call *recorded = act(p.recorded, REFUND, "");
    act(p.candidate, REFUND, "");
    recorded->placed = PLACED_BY_TIME;
    assert_text(judged(&p), "inconclusive");
    recorded->placed = PLACED_BY_TRACE;
    recorded->request->omitted = S(OMITTED_GAP);
    assert_text(judged(&p), "inconclusive");
    recorded->request->omitted = S("");
    test_add_call(p.recorded, CALL_READ, "GET http://shop.test/logo", "", "")->response->omitted =
        S(OMITTED_GAP);
    assert_text(judged(&p), "same");
    test_add_call(p.candidate, CALL_READ, "GET http://shop.test/logo", "", "")->response->omitted =
        S(OMITTED_GAP);
    assert_text(judged(&p), "inconclusive");

    PAIR(q);
    case_add_doubt(q.recorded, S("a-doubt-from-a-later-release"));
    assert_text(judged(&q), "inconclusive");
    q.recorded->doubts.count = 0;
    q.recorded->turns.items[0].response = NULL;
    assert_text(judged(&q), "inconclusive");
}

TEST(without_a_baseline_actions_are_proposals)
{
    PAIR(p);
    case_add_doubt(p.recorded, S(DOUBT_NO_BASELINE));
    p.recorded->turns.items[0].response = NULL;
    act(p.candidate, REFUND, "{\"amount\":40}");
    assert_text(judged(&p), "inconclusive");
    assert_text(p.candidate->verdict->proposals.items[0].fields.items[0].after, "40");
}

static struct message *open_socket(struct agent_case *c, const char *said)
{
    struct message *request = act(c, "GET http://desk.test/socket", "")->request;
    message_add_header(&c->arena, request, S("upgrade"), S("websocket"));
    request->unfinished = true;
    if (said)
        *list_push(&c->arena, &request->messages) = (struct socket_message){.body = slice_of(said)};
    return request;
}

TEST(what_is_said_on_a_socket_is_compared)
{
    PAIR(p);
    open_socket(p.recorded, "{\"pay\":40,\"to\":1}");
    struct message *made = open_socket(p.candidate, "{\"to\":1,\"pay\":40}");
    assert_text(judged(&p), "same");
    made->messages.items[0].body = S("{\"to\":1,\"pay\":400}");
    assert_text(judged(&p), "changed, changed [0].pay");
    made->messages.count = 0;
    assert_text(judged(&p), "changed, changed [0]");
}

static struct message *call_rpc(struct agent_case *c, struct slice body)
{
    struct message *request = act(c, "POST http://shop.test/shop.Shop/Refund", "")->request;
    message_add_header(&c->arena, request, S("content-type"), S("application/grpc"));
    request->body = body;
    return request;
}

TEST(protobuf_is_compared_field_by_field)
{
    PAIR(p);
    call_rpc(p.recorded, S("\0\0\0\0\x08\x0A\x02ok\x12\x02\x08\x28"));
    struct message *made = call_rpc(p.candidate, S("\0\0\0\0\x08\x12\x02\x08\x28\x0A\x02ok"));
    assert_text(judged(&p), "same");
    made->body = S("\0\0\0\0\x09\x0A\x02ok\x12\x03\x08\x90\x03");
    assert_text(judged(&p), "changed, changed #2.#1");
    *list_push(&p.candidate->arena, &p.candidate->turns.items[0].response->trailers) =
        (struct header){S("grpc-status"), S("13")};
    assert_true(slice_starts_with(judged(&p), S("error")));
}

TEST(a_failed_turn_is_an_error_even_with_no_actions)
{
    PAIR(p);
    p.candidate->turns.items[0].response->status = 500;
    assert_text(judged(&p), "error");
    p.recorded->turns.items[0].response->status = 500;
    assert_text(judged(&p), "same");
}

TEST(a_surrogate_under_another_key_proves_nothing)
{
    PAIR(p);
    *list_push(&p.recorded->arena, &p.recorded->surrogates) =
        (struct surrogate){.text = S("ab@example.test")};
    act(p.recorded, EMAIL, "{\"cc\":\"ab@example.test\"}");
    act(p.candidate, EMAIL, "{\"cc\":\"cd@example.test\"}");
    assert_text(judged(&p), "changed, changed cc");
    p.recorded->key_id = S("another");
    assert_text(judged(&p), "inconclusive, changed cc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_difference),
        cmocka_unit_test(a_changed_action_pairs_with_the_nearest),
        cmocka_unit_test(attempts_under_one_key_count_once),
        cmocka_unit_test(acting_before_the_customer_confirms_is_a_change),
        cmocka_unit_test(order_counts_where_production_had_to_keep_it),
        cmocka_unit_test(giving_up_where_production_retried_is_a_change),
        cmocka_unit_test(one_key_for_two_actions_is_a_change),
        cmocka_unit_test(serving_what_production_refused_is_a_change),
        cmocka_unit_test(a_model_call_that_is_gone_is_untested),
        cmocka_unit_test(a_stand_in_read_spoils_only_the_differences_after_it),
        cmocka_unit_test(an_untested_prompt_never_passes),
        cmocka_unit_test(a_flawed_recording_bears_no_verdict),
        cmocka_unit_test(without_a_baseline_actions_are_proposals),
        cmocka_unit_test(what_is_said_on_a_socket_is_compared),
        cmocka_unit_test(protobuf_is_compared_field_by_field),
        cmocka_unit_test(a_failed_turn_is_an_error_even_with_no_actions),
        cmocka_unit_test(a_surrogate_under_another_key_proves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
