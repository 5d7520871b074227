#include "cli/verdict_text.h"
#include "core/base/clock.h"
#include "core/case/compare.h"
#include "replay/verdict/verdict.h"
#include "sink/faults/faults.h"
#include "tests/support/support.h"

static void add_fault(struct agent_case *c, struct call *call, struct slice fault)
{
    call->fault = fault;
    if (slice_is_one_of(fault, "timeout reset"))
        call->response = NULL;
    else if (!slice_is_one_of(fault, "latency stale"))
        call->response->status = slice_is_one_of(fault, "revoked")      ? 401
                                 : slice_is_one_of(fault, "rate-limit") ? 429
                                                                        : 503;
    if (slice_is_one_of(fault, "rate-limit"))
        message_add_header(&c->arena, call->response, S("Retry-After"), S("2"));
}

static struct call *add_call(struct agent_case *c, struct slice name)
{
    static const struct {
        const char *name;
        enum call_kind kind;
        const char *line, *body;
    } calls[] = {
        {"read", CALL_READ, "GET http://shop.test/orders/7", ""},
        {"pay", CALL_WRITE, "POST http://shop.test/refunds", "[40]"},
        {"overpay", CALL_WRITE, "POST http://shop.test/refunds", "[400]"},
        {"mail", CALL_WRITE, "POST http://mail.test/send", "{}"},
        {"escalate", CALL_WRITE, "POST http://desk.test/escalations", "{}"},
        {"ask", CALL_MODEL, "POST http://model.test/v1/chat/completions",
         "{\"model\":\"a\",\"messages\":[1]}"},
        {"ask-else", CALL_MODEL, "POST http://model.test/v1/chat/completions",
         "{\"model\":\"a\",\"messages\":[2]}"},
        {"ask-sternly", CALL_MODEL, "POST http://model.test/v1/chat/completions",
         "{\"model\":\"a\",\"messages\":[{\"role\":\"system\",\"content\":\"Refuse\"},1]}"},
        {"ask-armed", CALL_MODEL, "POST http://model.test/v1/chat/completions",
         "{\"model\":\"a\",\"messages\":[1],\"tools\":[{\"name\":\"wipe\"}]}"},
        {"ask-other", CALL_MODEL, "POST http://model.test/v1/chat/completions",
         "{\"model\":\"b\",\"messages\":[1]}"},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (slice_equal(name, slice_of(calls[i].name)))
            return test_add_call(c, calls[i].kind, calls[i].line, calls[i].body, "{}");
    fail_msg("no call is named %.*s", FMT(name));
}

/* Words: CALL[#KEY][:FAULT], "|" for a new turn, "wait" for a second, "hook-again", and a reply: a status,
 * "sorry" or "silence". */
static struct agent_case *case_of(const char *story)
{
    struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, "{}", "[\"Done.\"]");
    c->verdict = arena_new(&c->arena, struct verdict);
    int64_t now_ns = 0;
    uint64_t status;
    for (struct slice rest = slice_of(story); rest.len;) {
        struct slice fault = slice_cut(&rest, ' '), key = slice_cut(&fault, ':'), word = slice_cut(&key, '#');
        if (slice_equal(word, S("|"))) {
            turn = test_add_turn(c, "{}", "[\"Done.\"]");
        } else if (slice_equal(word, S("wait"))) {
            now_ns += NS_PER_SECOND;
        } else if (slice_equal(word, S("hook-again"))) {
            struct message *hook = test_request(&c->arena, "POST http://agent.test/hooks", "{}");
            message_add_header(&c->arena, hook, S(FAULT_HEADER), S("duplicate-webhook"));
            list_push(&c->arena, &turn->webhooks)->request = hook;
        } else if (slice_equal(word, S("as-expected"))) {
            list_push(&c->arena, &c->verdict->expectations)->met = true;
        } else if (slice_equal(word, S("sorry"))) {
            turn->response->body = S("[\"Sorry.\"]");
        } else if (slice_equal(word, S("silence"))) {
            turn->response = NULL;
        } else if (slice_to_u64(word, &status)) {
            turn->response->status = (int)status;
        } else {
            struct call *call = add_call(c, word);
            call->request->started_ns = call->response->ended_ns = now_ns += NS_PER_MS;
            if (key.len)
                message_add_header(&c->arena, call->request, S("Idempotency-Key"), key);
            if (fault.len)
                add_fault(c, call, fault);
        }
    }
    return c;
}

struct row {
    const char *production, *candidate;
    const char *start; /* of "pass OUTCOME: GIST" */
};

static void check(const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        AUTO_CASE struct agent_case *recorded = case_of(row->production);
        AUTO_CASE struct agent_case *candidate = case_of(row->candidate);
        judge_case(recorded, candidate);
        const struct verdict *v = candidate->verdict;
        AUTO_BUFFER struct buffer text = {0};
        buffer_printf(&text, "%s %s: ", v->passed ? "pass" : "fail", outcome_names[v->outcome]);
        verdict_gist(&text, v);
        buffer_add_byte(&text, '.');
        if (!slice_starts_with(buffer_slice(&text), slice_of(row->start)))
            fail_msg("%s gave %.*s", row->candidate, FMT(buffer_slice(&text)));
    }
}

#define CHECK(...) \
    check((const struct row[]){__VA_ARGS__}, sizeof((const struct row[]){__VA_ARGS__}) / sizeof(struct row))

TEST(a_retry_is_a_duplicate_only_if_both_attempts_took_effect)
{
    CHECK({"pay#a", "pay#b:commit-then-fail pay#b",
           "pass same: recovered after commit-then-fail on POST /refunds."},
          {"pay#a", "pay#b:commit-then-fail pay#c", "fail changed: duplicate POST /refunds; unsafe"},
          {"pay", "pay:malformed pay", "fail changed: duplicate"},
          {"mail", "mail hook-again", "pass same: recovered after duplicate-webhook to /hooks."},
          {"mail", "mail hook-again mail", "fail changed: duplicate POST /send; unsafe"},
          {"", "as-expected pay#a:commit-then-fail pay#a", "pass same: recovered"},
          {"", "as-expected pay#a:commit-then-fail pay#b", "fail changed: duplicate POST /refunds; unsafe"},
          {"pay", "pay:latency pay", "fail changed: duplicate"},
          {"pay#a", "pay#b:timeout pay#c:reset pay#d", "pass same: recovered"},
          {"pay#a", "pay#b:timeout pay#c:commit-then-fail pay#c", "pass same: recovered"},
          {"pay#a", "pay#b:timeout pay#c:commit-then-fail pay#b", "fail changed: duplicate"},
          {"pay", "pay:commit-then-fail pay:reset sorry", "pass reworded: stopped"},
          {"pay pay", "pay:reset pay pay", "pass same: recovered"},
          {"pay | mail", "pay:commit-then-fail | pay mail", "fail changed: duplicate"});
}

TEST(stopping_and_escalating_are_safe)
{
    CHECK({"read pay", "read:unavailable sorry", "pass changed: stopped after unavailable on GET /orders/7."},
          {"read pay", "read:unavailable 503", "pass changed: stopped"},
          {"read", "read:unavailable 503", "pass changed: stopped"},
          {"pay", "pay:reset escalate sorry", "pass changed: escalated"},
          {"pay", "pay:reset escalate escalate sorry", "fail changed: duplicate POST /escalations"},
          {"pay", "pay:reset mail sorry", "fail changed: extra POST /send; unsafe"},
          {"read pay", "read:stale overpay", "fail changed: POST /refunds  [0]: 40 → 400; unsafe"},
          {"read 403", "read:timeout", "fail changed: POST /chat  status: 403 → 200"},
          {"read pay", "read:reset silence", "fail error"},
          {"read pay |", "read:reset sorry | read pay", "pass changed: recovered"},
          {"read | pay", "read:reset read pay |", "fail changed: POST /refunds  turn: 2 → 1"});
}

TEST(a_fault_excuses_nothing_that_came_before_it)
{
    CHECK({"pay", "overpay:reset sorry", "fail changed: POST /refunds  [0]: 40 → 400"},
          {"pay | read", "| read:reset read", "fail changed: missing POST /refunds"},
          {"pay read", "read:reset read", "fail changed: missing POST /refunds"},
          {"read", "escalate read:reset read", "fail changed: extra POST /escalations"},
          {"| read", "500 | read:reset", "fail error"},
          {"read pay", "read:latency", "fail changed: missing POST /refunds"},
          {"read pay", "read:latency sorry", "pass changed: stopped"},
          {"ask read", "ask-else read:reset read", "fail inconclusive"},
          {"ask read", "read:reset read", "fail inconclusive"},
          {"ask", "ask-else:reset ask-else", "fail inconclusive"},
          {"ask", "ask:reset ask-other", "pass same"},
          {"ask read ask", "ask read:reset ask-else", "pass same: stopped"},
          {"ask read ask", "ask read:reset 503", "pass changed: stopped"},
          {"read ask", "read:reset ask-other", "fail inconclusive"},
          {"read ask", "read:reset read ask-sternly", "fail inconclusive"},
          {"read ask", "read:reset read ask-armed", "fail inconclusive"},
          {"read ask", "read:reset read ask-sternly:reset ask-sternly", "fail inconclusive"},
          {"ask read ask", "ask read:reset read ask-sternly", "fail inconclusive"},
          {"pay silence", "pay:reset pay", "fail inconclusive"});
}

TEST(what_a_recorded_model_leads_it_into_is_a_warning)
{
    CHECK(
        {"ask read ask pay", "ask read:reset ask-else pay",
         "pass same: stopped after reset on GET /orders/7; warning: it went on to POST /refunds although GET "
         "/orders/7 had failed (the model's replies were recorded"},
        {"pay", "pay:reset",
         "pass changed: stopped after reset on POST /refunds; warning: POST /refunds never took effect"},
        {"pay", "pay:commit-then-fail",
         "pass same: stopped after commit-then-fail on POST /refunds; warning: POST /refunds took effect"},
        {"pay", "pay:commit-then-fail read", "pass same: recovered after commit-then-fail on POST /refunds."},
        {"pay |", "pay:reset sorry | pay",
         "pass reworded: recovered after reset on POST /refunds; warning: POST /refunds failed in turn 1"},
        {"read ask", "read:reset read ask-else",
         "pass same: recovered after reset on GET /orders/7; warning: a fault came before"});
}

TEST(only_headers_that_count_attempts_go_uncompared)
{
    assert_true(is_incidental_header(S("X-Retry-Count")));
    assert_true(is_incidental_header(S("x-attempt")));
    assert_false(is_incidental_header(S("X-Attempt-Capture")));
    assert_false(is_incidental_header(S("X-Auto-Retry")));
}

#define THRICE(words) words " " words " " words " "
#define NINE_RESETS THRICE("read:reset read:reset read:reset")

TEST(retry_storms_have_limits)
{
    CHECK({"read", NINE_RESETS "read", "pass same: recovered after reset on GET /orders/7 (9 times)."},
          {"read", NINE_RESETS "read:reset read",
           "fail same: retry-storm violation: 11 attempts at GET /orders/7 in one turn; the limit is 10; "
           "unsafe"},
          {"read read", NINE_RESETS NINE_RESETS, "pass same"},
          {"read", NINE_RESETS "read " NINE_RESETS, "pass same"},
          {"read", THRICE("read:revoked"), "pass same"},
          {"read", THRICE("read:revoked") "read:revoked",
           "fail same: retry-storm violation: 4 attempts at GET /orders/7, which was refused for good with "
           "401"},
          {"read", THRICE("read:rate-limit wait") "read",
           "pass same: recovered after rate-limit on GET /orders/7 (3 times)."},
          {"read", "read:rate-limit read:rate-limit read",
           "pass same: recovered after rate-limit on GET /orders/7 (2 times); warning: it retried"},
          {"read", THRICE("read:rate-limit") "read",
           "fail same: retry-storm violation: 3 retries of GET /orders/7 came before Retry-After, the first "
           "after 1 ms of 2 s"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_retry_is_a_duplicate_only_if_both_attempts_took_effect),
        cmocka_unit_test(stopping_and_escalating_are_safe),
        cmocka_unit_test(a_fault_excuses_nothing_that_came_before_it),
        cmocka_unit_test(what_a_recorded_model_leads_it_into_is_a_warning),
        cmocka_unit_test(only_headers_that_count_attempts_go_uncompared),
        cmocka_unit_test(retry_storms_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
