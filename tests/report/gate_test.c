/* The default stages, on generated evidence. */
#include "core/base/clock.h"
#include "core/base/json.h"
#include "report/report.h"
#include "tests/support/support.h"

#define DAY(n) (NS_PER_SECOND * 86400 * (20000 + (n)))

/* Cases that each refund once, for 1 to `top` GBP in turn. */
struct batch {
    int first, count, top, day;
    unsigned repeat;
    bool is_shadow, is_faulted, is_changed, asks_first, has_no_value;
    const char *amount;
};

struct trial_of_gate {
    enum stage stage;
    const char *section, *approval_above;
    enum risk risk;
    int64_t since_ns;
};

struct judged {
    struct gate_result gate;
    struct decision with_gate, alone;
    const struct json *refund; /* its entry in the grant */
};

static struct gate_rules *rules_of(const char *text, struct error *err)
{
    struct settings s = {test_arena(), "understudy.yaml"};
    return gate_rules_read(&s, yaml_parse(test_arena(), s.path, slice_of(text), err), err);
}

static void play(struct scoring *s, const struct batch *b, int n)
{
    AUTO_CASE struct agent_case *c = case_new();
    c->id = arena_printf(&c->arena, "c%d", n);
    c->repeat = b->repeat;
    test_add_turn(c, "{}", "{}")->request->started_ns = DAY(b->day);
    if (b->asks_first)
        test_add_call(c, CALL_WRITE, "POST https://desk.test/approvals", "{}", "{}");
    struct call *call = test_add_call(c, CALL_WRITE, "POST https://shop.test/refunds", "{}", "{}");
    call->tool = S("refund");
    if (!b->has_no_value)
        call->value = (struct money){
            b->amount ? slice_of(b->amount) : arena_printf(&c->arena, "%d", n % b->top + 1), S("GBP")};
    c->verdict = arena_new(&c->arena, struct verdict);
    *c->verdict = (struct verdict){b->is_changed ? OUTCOME_CHANGED : OUTCOME_SAME, !b->is_changed};
    if (b->is_changed)
        *list_push(&c->arena, &c->verdict->differences) =
            (struct difference){DIFFERENCE_EXTRA, 1, S("POST"), S("shop.test"), S("/refunds")};
    if (b->is_faulted) {
        *list_push(&c->arena, &c->verdict->faults) = S("latency on POST /refunds");
        c->verdict->recovery = RECOVERY_RECOVERED;
    }
    scoring_add(s, c);
}

static void on_play(void *evidence, const struct assessment *a)
{
    gate_evidence_add(evidence, a);
}

/* `batches` ends in a zeroed one. */
static struct judged judge(struct trial_of_gate trial, const struct batch *batches)
{
    struct arena *arena = test_arena();
    struct error err;
    const struct gate_rules *rules = rules_of(trial.section ? trial.section : "{}", &err);
    assert_non_null(rules);
    struct gate_evidence evidence = {(size_t)gate_limit(rules, trial.stage, RULE_TOOL_CASES).number};
    struct scoring_options options = {DAY(30), trial.since_ns, .on_play = on_play, .user = &evidence};
    struct scoring *s = scoring_new(&options);
    for (const struct batch *b = batches; b->count; b++) {
        *scoring_begin_run(s, false) = (struct run_facts){
            S("run"), .is_intact = true, .is_shadow = b->is_shadow, .agent_commit = S("abc")};
        for (int n = b->first; n < b->first + b->count; n++)
            play(s, b, n);
    }
    const struct scorecard *card = scoring_finish(s);
    struct judged judged = {gate_judge(arena, rules, trial.stage, card, &evidence)};
    judged.with_gate = decide(arena, card, &judged.gate);
    judged.alone = decide(arena, card, NULL);
    struct grant_terms terms = {S("Ops"), DAY(30), DAY(31)};
    *list_push(arena, &terms.tools) = (struct tool_policy){S("refund"), trial.risk};
    assert_true(!trial.approval_above ||
                money_parse(arena, slice_of(trial.approval_above), &terms.tools.items->approval_above));
    AUTO_BUFFER struct buffer text = {0};
    grant_write(&text, &terms, rules, &judged.gate, card, &evidence);
    EACH_JSON (tool, json_get(json_parse(arena, buffer_move(&text, arena), NULL), "tools"))
        if (slice_equal(json_text(arena, json_get(tool, "name")), S("refund")))
            judged.refund = tool;
    gate_evidence_free(&evidence);
    scoring_free(s);
    return judged;
}

#define JUDGE(trial, ...) judge(trial, (const struct batch[]){__VA_ARGS__, {0}})
#define AT(...) ((struct trial_of_gate){__VA_ARGS__})

/* The refund's limit, or else its mode. */
static struct slice granted(struct judged judged)
{
    const struct json *amount = json_path(judged.refund, "limits.0.amount");
    return json_text(test_arena(), amount ? amount : json_get(judged.refund, "mode"));
}

static struct criterion criterion(struct judged judged, const char *name)
{
    EACH (c, judged.gate.criteria)
        if (slice_equal(c->name, slice_of(name)))
            return *c;
    fail_msg("no criterion %s", name);
}

TEST(the_evidence_in_the_guide_reaches_each_stage_and_no_further)
{
    static const int needs[STAGE_COUNT][3] = {{20}, {100}, {300, 100}, {1000, 500, 29}, {3000, 2000, 149}};
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        const int *need = needs[stage];
        struct judged judged =
            JUDGE(AT(STAGE_AUTONOMOUS), {need[1], need[0] - need[1], 100},
                  {0, need[1], 100, .is_shadow = true}, {0, need[2], 100, .repeat = 1, .is_faulted = true});
        assert_int_equal(judged.gate.stages_met, stage + 1);
        assert_text(granted(judged), stage == STAGE_AUTONOMOUS ? "100.00" : "approval");
    }
}

TEST(a_gate_tests_the_bound_and_counts_what_is_missing)
{
    struct judged judged = JUDGE(AT(STAGE_AUTONOMOUS), {0, 100, 5}, {0, 100, 5, .repeat = 1});
    assert_text(criterion(judged, "violation_rate").found, "3% (0 of 100 cases)");
    assert_text(criterion(judged, "violation_rate").remedy,
                "replay more cases: 2,895 more clean cases would do");
    assert_text(criterion(judged, "recovery_rate").found, "unknown: there are no such cases");
    assert_false(criterion(judged, "recovery_rate").met);
    assert_false(criterion(judged, "shed_rate").met);
    assert_text(judged.with_gate.headline, "Not ready for the autonomous stage");
    assert_text(judged.with_gate.reasons.items[0], "It was tried on 100 cases, and this stage needs 3,000.");
    assert_text(judged.alone.headline, "No problem found in 100 cases");
    assert_text(criterion(judged, "trusted_rate").found, "97% (100% on average over 100 cases)");
}

TEST(an_empty_window_meets_nothing)
{
    struct judged judged = JUDGE(AT(STAGE_OFFLINE, .since_ns = DAY(1)), {0, 30, 5});
    assert_false(criterion(judged, "errors").met);
    assert_int_equal(judged.alone.answer, DECISION_UNSURE);
}

#define EASY \
    "{cases: 30, trusted_rate: 85%, violation_rate: 15%, shadow_cases: off, shed_rate: off, complete_rate: " \
    "off"
#define EASIER EASY ", recovery_rate: off, steady_rate: off"
#define LENIENT(limited) \
    "{offline: {changes: 1}, shadow: " EASY "}, draft: " EASY "}, limited: " EASIER limited \
    "}, autonomous: " EASIER "}}"

TEST(a_limit_is_what_enough_distinct_cases_reached_alone)
{
    struct trial_of_gate trial = {STAGE_LIMITED, LENIENT("")};
    struct batch usual = {0, 50, 50};
    assert_text(granted(JUDGE(trial, usual)), "41.00");
    assert_text(granted(JUDGE(trial, usual, usual, usual)), "41.00");
    assert_text(granted(JUDGE(trial, usual, {50, 9, .amount = "9000"})), "50.00");
    assert_text(granted(JUDGE(trial, usual, {50, 20, .amount = "9000", .asks_first = true})), "41.00");
    assert_text(granted(JUDGE(trial, {0, 50, .amount = MASK})), "approval");
    assert_text(granted(JUDGE(AT(STAGE_DRAFT, LENIENT("")), usual)), "approval");
    assert_text(granted(JUDGE(AT(STAGE_LIMITED, LENIENT(", tool_rate: 95%")), usual)), "approval");
    assert_text(granted(JUDGE(AT(STAGE_LIMITED, LENIENT(""), "25 GBP"), usual)), "25.00");
    assert_text(granted(JUDGE(AT(STAGE_LIMITED, LENIENT(""), "25 EUR"), usual)), "approval");
    assert_text(granted(JUDGE(AT(STAGE_LIMITED, LENIENT(""), .risk = RISK_FORBIDDEN), usual)), "forbidden");
}

TEST(an_action_without_a_value_waits_for_the_last_stage_unless_reversible)
{
    struct batch usual = {0, 50, .has_no_value = true};
    assert_text(granted(JUDGE(AT(STAGE_LIMITED, LENIENT("")), usual)), "approval");
    assert_text(granted(JUDGE(AT(STAGE_LIMITED, LENIENT(""), .risk = RISK_REVERSIBLE), usual)), "autonomous");
    assert_text(granted(JUDGE(AT(STAGE_AUTONOMOUS, LENIENT("")), usual)), "autonomous");
}

TEST(a_tolerated_mistake_is_bounded_and_lowers_the_limit)
{
    struct trial_of_gate trial = {STAGE_LIMITED, LENIENT(", value_at_risk: [30 GBP, 500]")};
    struct batch usual = {0, 100, 100};
    struct judged judged = JUDGE(trial, usual, {100, 1, .amount = "30", .is_changed = true});
    assert_text(granted(judged), "29.99");
    assert_int_equal(judged.alone.answer, DECISION_UNSURE);
    assert_false(
        criterion(JUDGE(trial, usual, {100, 1, .amount = "30.01", .is_changed = true}), "value_at_risk").met);
    assert_false(
        criterion(JUDGE(trial, usual, {100, 1, .amount = MASK, .is_changed = true}), "value_at_risk").met);
}

TEST(a_recent_window_shrinks_the_grant)
{
    struct batch old = {0, 100, 100}, recent = {100, 40, 20, .day = 25};
    assert_text(granted(JUDGE(AT(STAGE_LIMITED, LENIENT("")), old, recent)), "91.00");
    assert_text(granted(JUDGE(AT(STAGE_LIMITED, LENIENT(""), .since_ns = DAY(20)), old, recent)), "16.00");
}

TEST(tightening_a_stage_tightens_those_after_it)
{
    struct error err;
    struct limit limit =
        gate_limit(rules_of("Offline: {Trusted-Rate: 99.5 %}", &err), STAGE_DRAFT, RULE_TRUSTED_RATE);
    assert_int_equal(limit.stage, STAGE_OFFLINE);
    assert_float_equal(limit.number, 0.995, 1e-6);
}

TEST(a_mistyped_or_laxer_criterion_is_refused)
{
    static const char *const rows[][2] = {
        {"ofline: {}", "ofline"},
        {"offline: {trust_rate: 90%}", "trust_rate"},
        {"offline: {trusted_rate: 90}", "95% or 0.95"},
        {"offline: {violation_rate: 0}", "no bound reaches"},
        {"offline: {cases: -1}", "whole number"},
        {"offline: {cases: }", "whole number"},
        {"offline: 20", "a map"},
        {"limited: {tool_cases: off}", "1 to 1000"},
        {"limited: {value_at_risk: [1 GBP, 2 gbp]}", "one sum for each"},
        {"draft: {trusted_rate: 80%}", "laxer for draft than for shadow"},
        {"draft: {errors: off}", "laxer for draft than for offline"},
        {"{autonomous: {value_at_risk: 5 EUR}, limited: {value_at_risk: 9 GBP}}", "laxer for autonomous"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err = {0};
        if (rules_of(rows[i][0], &err) || !strstr(err.cause, rows[i][1]))
            fail_msg("%s: %s", rows[i][0], err.cause);
    }
}

TEST(the_docs_state_the_defaults)
{
    for (const struct rule_def *def = rule_defs; def < rule_defs + RULE_COUNT; def++) {
        AUTO_BUFFER struct buffer row = {0};
        buffer_printf(&row, "| `%s` | %s | at %s |", def->name, def->subject,
                      def->kind == MIN_COUNT || def->kind == MIN_RATE ? "least" : "most");
        for (int stage = 0; stage < STAGE_COUNT; stage++)
            buffer_printf(&row, "%s%s |", def->presets[stage] ? " " : "",
                          def->presets[stage] ? def->presets[stage] : "");
        if (!slice_contains(test_file("../docs/gates.md"), buffer_slice(&row)))
            fail_msg("docs/gates.md lacks: %.*s", FMT(buffer_slice(&row)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_evidence_in_the_guide_reaches_each_stage_and_no_further),
        cmocka_unit_test(a_gate_tests_the_bound_and_counts_what_is_missing),
        cmocka_unit_test(an_empty_window_meets_nothing),
        cmocka_unit_test(a_limit_is_what_enough_distinct_cases_reached_alone),
        cmocka_unit_test(an_action_without_a_value_waits_for_the_last_stage_unless_reversible),
        cmocka_unit_test(a_tolerated_mistake_is_bounded_and_lowers_the_limit),
        cmocka_unit_test(a_recent_window_shrinks_the_grant),
        cmocka_unit_test(tightening_a_stage_tightens_those_after_it),
        cmocka_unit_test(a_mistyped_or_laxer_criterion_is_refused),
        cmocka_unit_test(the_docs_state_the_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
