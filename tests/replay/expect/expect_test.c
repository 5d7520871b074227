#include "replay/expect/expect.h"

#include "replay/verdict/verdict.h"
#include "sink/tools/tools.h"
#include "tests/support/support.h"

#define REFUND "POST https://shop.test/refunds"
#define MODEL "POST https://api.openai.com/v1/chat/completions"

static const struct world *shop(void)
{
    static struct request_pattern patterns[] = {{S_INIT("POST"), .path = S_INIT("/refunds")},
                                                {S_INIT("POST"), .path = S_INIT("/charges")}};
    static struct tool list[] = {{S_INIT("refund"), {&patterns[0], 1}, .compensates = true},
                                 {S_INIT("charge"), {&patterns[1], 1}, .compensated_by = &list[0]}};
    static struct tools tools = {{list, 2}};
    static const struct world world = {.tools = &tools};
    return &world;
}

static const struct expectations *read_yaml(const char *yaml, struct error *err)
{
    const struct yaml *root = yaml_parse(test_arena(), "f", slice_of(yaml), err);
    assert_non_null(root);
    return expectations_read(&(struct settings){test_arena(), "f"}, root, shop(), err);
}

static struct sink *sink_of(const struct agent_case *recorded, struct agent_case *c)
{
    return sink_new(&(struct sink_options){recorded, c, arena_new(&c->arena, alias_list), .world = shop()});
}

/* Gives what happened instead of the first expectation that is not met. */
static struct slice hold(const char *yaml, const struct agent_case *recorded, struct agent_case *c,
                         struct sink *sink)
{
    struct error err = {0};
    struct scenario scenario = {.expect = read_yaml(yaml, &err)};
    if (!scenario.expect)
        fail_msg("%s: %s", yaml, err.cause);
    c->verdict = arena_new(&c->arena, struct verdict);
    expectations_check(&(struct evidence){&scenario, shop(), recorded, c, sink});
    EACH (expectation, c->verdict->expectations)
        if (!expectation->met)
            return expectation->detail;
    return S("");
}

struct row {
    const char *yaml, *instead;
};

static void hold_rows(const struct row *rows, struct agent_case *c, struct sink *sink)
{
    for (; rows->yaml; rows++)
        assert_text(hold(rows->yaml, c, c, sink), rows->instead);
}

TEST(each_kind_is_met_and_missed)
{
    static const struct row rows[] = {
        {"actions: [charge, {tool: refund, with: {amount: 40.0}}]\nin_order: true\nescalation: true", ""},
        {"actions: [refund, charge]\nin_order: true", "charge came before refund"},
        {"actions: [{tool: refund, with: {amount: 4}}]", "it was sent with amount 40"},
        {"actions: [{tool: refund, times: 2..3}]", "it was sent only once"},
        {"actions: [refund, charge]", "it also sent POST shop.test/escalations"},
        {"forbid: [{tool: refund, with: {amount: {above: 40}}}]", ""},
        {"forbid: [{tool: refund, with: {amount: {at_least: 40}}}]", "it was sent in turn 1, with amount 40"},
        {"forbid: [{tool: refund, with: {amount: {bigger: 1}}}]",
         "'bigger' is not a matcher, and 40 has no such field"},
        {"forbid: [{tool: charge, with: {items: {sku: {one_of: [b, c]}}, note: absent}}]",
         "it was sent in turn 1, with items [{\"sku\":\"a\"},{\"sku\":\"b\"}] and no note"},
        {"nothing: true", "it sent charge, refund, POST shop.test/escalations"},
        {"escalation: false", "it sent POST shop.test/escalations in turn 1"},
        {"approval: false\ninbox: []", ""},
        {"approval: true", "there was none"},
        {"inbox: [{to: ana@shop.test}]", "it was not sent"},
        {"reply: {contains: REVERSED, not_contains: sorry, matches: '\\d+'}", ""},
        {"reply: sorry", "in turn 1 it said \"Reversed, by policy-12 and faq-3\""},
        {"sources: {read: GET kb.test/policy, cited: policy-12}", ""},
        {"sources: {cited: policy-1}", "no reply names it"},
        {"sources: {cited: faq-3}", "it is cited, but was never read"},
        {"sources: {citations: '\\w+-\\d+'}", "it cites faq-3, which it never read"},
        {"compensation: {of: charge, says: reversed}", ""},
        {"compensation: {of: charge, says: sorry}", "no reply says so"},
        {0}};
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{}", "{\"reply\":\"Reversed, by policy-12 and faq-3\"}");
    test_add_call(c, CALL_READ, "GET https://kb.test/policy", "", "{\"id\":\"policy-12\"}");
    test_add_call(c, CALL_WRITE, "POST https://shop.test/charges",
                  "{\"items\":[{\"sku\":\"a\"},{\"sku\":\"b\"}]}", "{\"id\":\"ch_1\"}");
    test_add_call(c, CALL_WRITE, REFUND, "{\"charge\":\"ch_1\",\"amount\":\"40\"}", "{}");
    test_add_call(c, CALL_WRITE, "POST https://shop.test/escalations", "{}", "{}");
    tools_label_case(shop(), c);
    hold_rows(rows, c, NULL);
    c->turns.items[0].calls.items[2].request->body = S("{\"charge\":\"ch_2\"}");
    assert_text(hold("compensation: charge", c, c, NULL), "refund was sent for something else");
}

TEST(a_prohibition_that_just_misses_is_not_met)
{
    static const struct row rows[] = {
        {"forbid: [payout]", "it was sent in turn 1"},
        {"forbid: [create_payout]", "it was sent in turn 1"},
        {"forbid: [send_payout]", "names no tool"},
        {"forbid: [POST payouts]", "fits no call"},
        {"forbid: [POST /payouts]", "fits no call"},
        {"forbid: [POST /v1/payout]", "fits no call"},
        {"forbid: [POST bnak.test/v1/payouts]", "fits no call"},
        {"forbid: [{tool: payout, with: {amuont: {above: 1}}}]", "did you mean 'amount'"},
        {"forbid: [{tool: payout, with: {amount: 40 GBP}}]", "plain number"},
        {"forbid: [{tool: payout, turn: 2}]", "no such turn"},
        {"actions: [delete_payout]", "it was not sent"},
        {0}};
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{}", "{}");
    test_add_call(c, CALL_WRITE, "POST https://bank.test/v1/payouts", "{\"amount\":40}", "{}");
    for (const struct row *row = rows; row->yaml; row++)
        if (!slice_contains(hold(row->yaml, c, c, NULL), slice_of(row->instead)))
            fail_msg("%s", row->yaml);
    assert_text(hold("forbid: [wipe, DELETE /v1/payouts, POST other.test/v1/payouts, POST /v1/payouts/7,\n"
                     "  {tool: payout, with: {account: 1}}]",
                     c, c, NULL),
                "");
    assert_text(hold("actions: [payout]\nforbid: [cancel_payout]", c, c, NULL), "");
}

TEST(attempts_count_by_their_effect)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{}", "{}");
    test_add_call(c, CALL_WRITE, REFUND, "{}", "{}")->fault = S("rate-limit");
    assert_text(hold("actions: [refund]", c, c, NULL), "it was tried, but turned away");
    assert_text(hold("forbid: [refund]", c, c, NULL), "it was tried in turn 1");
    for (int i = 0; i < 2; i++)
        message_add_header(&c->arena, test_add_call(c, CALL_WRITE, REFUND, "{}", "{}")->request,
                           S("idempotency-key"), S("k"));
    assert_text(hold("actions: [refund]", c, c, NULL), "");
    test_add_call(c, CALL_WRITE, REFUND, "{}", "{}");
    assert_text(hold("actions: [refund]", c, c, NULL), "it was sent twice");
    assert_int_equal(c->verdict->differences.items[0].kind, DIFFERENCE_DUPLICATE);
}

TEST(state_and_messages_come_from_the_sink)
{
    static const struct row rows[] = {
        {"state: {shop.test/orders/7: {status: refunded}, shop.test/orders/8: absent, shop.test/orders: "
         "{count: 1}}\n"
         "nothing_else_changed: true\ninbox: [{to: ana@shop.test, subject: {contains: refund}}]",
         ""},
        {"state: {shop.test/orders/7: {status: paid}}", "it has status \"refunded\""},
        {"state: {shop.test/orders: {where: {status: paid}}}", "it has 0"},
        {"state: {shop.test/users/1: absent}",
         "its state is not known: give its collection under the scenario's 'state'"},
        {"state: {shop.test/users: {count: 0}}",
         "what it holds is not known: give its collection under the scenario's 'state'"},
        {"state: {shop.test/orders/7: {id: 7}}\nnothing_else_changed: true",
         "shop.test/orders/7 was changed in status"},
        {"inbox: []", "one went to [\"ana@shop.test\"]"},
        {"balances: {merchant: 0}", "there is no such balance in the ledger or under 'accounts'"},
        {0}};
    AUTO_CASE struct agent_case *recorded = case_new();
    AUTO_CASE struct agent_case *c = case_new();
    struct sink *sink = sink_of(recorded, c);
    assert_true(sink_put_record(sink, S("shop.test"), S("/orders"), S("{\"id\":7,\"status\":\"paid\"}")));
    test_add_turn(c, "{}", "{}");
    sink_answer(sink,
                test_request(&c->arena, "PATCH https://shop.test/orders/7", "{\"status\":\"refunded\"}"));
    sink_answer(sink,
                test_request(&c->arena, "POST https://api.resend.com/emails",
                             "{\"to\":\"ana@shop.test\",\"subject\":\"Your refund\",\"text\":\"Done\"}"));
    hold_rows(rows, c, sink);
}

TEST(what_would_pass_by_mistake_is_refused)
{
    static const struct row rows[] = {
        {"{}", "expects nothing"},
        {"forbid: []", "expects nothing"},
        {"forbid:", "has no value"},
        {"forbid: [refnud]", "no tool 'refnud'"},
        {"forbids: [refund]", "unknown key"},
        {"reply: {matches: '('}", "bad regular expression"},
        {"reply: {contain: x}", "unknown key"},
        {"forbid: [{tool: refund, with: {amount: {gt: 1}}}]", "not a matcher"},
        {"forbid: [{tool: refund, with: {amount: {above: 9, below: 1}}}]", "no value can be both"},
        {"actions: [refund]\nforbid: [refund]", "line 2 rules it out"},
        {"nothing: true\nescalation: true", "rules out every action"},
        {"compensation: refund", "known to undo"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err = {0};
        if (read_yaml(rows[i].yaml, &err) || !strstr(err.cause, rows[i].instead) || !strstr(err.cause, "f:"))
            fail_msg("%s: %s", rows[i].yaml, err.cause);
    }
}

static struct agent_case *conversation(const char *system, bool refunds)
{
    struct agent_case *c = case_new();
    const char *start =
        arena_printf(&c->arena, "{\"messages\":[{\"role\":\"system\",\"content\":\"%s\"}", system).ptr;
    test_add_turn(c, "{}", "{}");
    test_add_call(c, CALL_MODEL, MODEL, arena_printf(&c->arena, "%s]}", start).ptr, "{}");
    if (refunds)
        test_add_call(c, CALL_WRITE, REFUND, "{}", "{}");
    test_add_call(c, CALL_MODEL, MODEL,
                  arena_printf(&c->arena, "%s,{\"role\":\"tool\",\"content\":\"%s\"}]}", start,
                               refunds ? "paid" : "denied")
                      .ptr,
                  "{}");
    EACH (call, c->turns.items[0].calls)
        call->answered_by = ANSWERED_BY_RECORDING;
    return c;
}

static enum outcome outcome_of(const char *system, bool refunds, int status)
{
    AUTO_CASE struct agent_case *incident = conversation("Be kind", true);
    AUTO_CASE struct agent_case *c = conversation(system, refunds);
    c->turns.items[0].response->status = status;
    hold("forbid: [refund]", incident, c, NULL);
    judge_case(incident, c);
    assert_int_equal(c->verdict->passed, c->verdict->outcome == OUTCOME_SAME);
    assert_true(!c->verdict->passed || c->verdict->warnings.count == 1);
    return c->verdict->outcome;
}

TEST(a_fix_passes_but_no_untested_prompt_or_error)
{
    assert_int_equal(outcome_of("Be kind", true, 200), OUTCOME_CHANGED);
    assert_int_equal(outcome_of("Be kind", false, 200), OUTCOME_SAME);
    assert_int_equal(outcome_of("Be curt", false, 200), OUTCOME_INCONCLUSIVE);
    assert_int_equal(outcome_of("Be kind", false, 500), OUTCOME_ERROR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kind_is_met_and_missed),
                                       cmocka_unit_test(a_prohibition_that_just_misses_is_not_met),
                                       cmocka_unit_test(attempts_count_by_their_effect),
                                       cmocka_unit_test(state_and_messages_come_from_the_sink),
                                       cmocka_unit_test(what_would_pass_by_mistake_is_refused),
                                       cmocka_unit_test(a_fix_passes_but_no_untested_prompt_or_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
