#include "core/base/clock.h"
#include "core/base/json.h"
#include "report/report.h"
#include "report/scoring/play.h"
#include "tests/support/support.h"

#include <math.h>

#define assert_near(actual, expected) assert_true(fabs((actual) - (expected)) < 5e-4)
#define AUTO_SCORING AUTO(free_scoring)

static void free_scoring(struct scoring **s)
{
    scoring_free(*s);
}

static struct scoring *begin(struct scoring_options options)
{
    struct scoring *s = scoring_new(&options);
    scoring_begin_run(s, false);
    return s;
}

static struct agent_case *play(int id, enum outcome outcome)
{
    struct agent_case *c = case_new();
    c->id = arena_printf(&c->arena, "c%d", id);
    c->verdict = arena_new(&c->arena, struct verdict);
    *c->verdict = (struct verdict){outcome, .passed = outcome <= OUTCOME_REWORDED};
    test_add_turn(c, "{}", "{}");
    return c;
}

static void add(struct scoring *s, struct agent_case *c)
{
    scoring_add(s, c);
    case_free(c);
}

static struct call *use(struct agent_case *c, const char *tool)
{
    struct call *call = test_add_call(
        c, CALL_WRITE, arena_printf(&c->arena, "POST https://shop.test/%s", tool).ptr, "{}", "{}");
    call->tool = slice_of(tool);
    call->answered_by = ANSWERED_BY_RECORDING;
    return call;
}

/* What it has done so far becomes production's, and it starts again. */
static void make_baseline(struct agent_case *c)
{
    c->baseline = c->turns;
    c->turns = (turn_list){0};
    test_add_turn(c, "{}", "{}");
}

static void differ(struct agent_case *c, enum difference_kind kind, const struct call *call)
{
    const struct message *r = call->request;
    *list_push(&c->arena, &c->verdict->differences) =
        (struct difference){kind, 1, r->method, r->host, r->target, .operation = call->tool};
}

static bool says(const struct scorecard *card, const char *words)
{
    EACH (caveat, card->caveats)
        if (slice_contains(*caveat, slice_of(words)))
            return true;
    return false;
}

static const struct tool_evidence *tool_named(const struct scorecard *card, const char *name)
{
    EACH (tool, card->tools)
        if (slice_equal(tool->measures.name, slice_of(name)))
            return tool;
    fail_msg("no tool %s", name);
}

TEST(pass_k_is_tau_benchs)
{
    static const int cases_passing[] = {14, 12, 10, 4, 10};
    AUTO_SCORING struct scoring *s = begin((struct scoring_options){0});
    for (int repeat = 0; repeat < 4; repeat++)
        for (int passes = 0, id = 0; passes <= 4; passes++)
            for (int i = 0; i < cases_passing[passes]; i++)
                add(s, play(id++, repeat < passes ? OUTCOME_SAME : OUTCOME_CHANGED));
    const struct scorecard *card = scoring_finish(s);
    static const double published[] = {0.420, 0.273, 0.220, 0.200};
    assert_int_equal(card->pass_k.count, 4);
    for (size_t k = 0; k < 4; k++)
        assert_near(card->pass_k.items[k], published[k]);
    assert_int_equal(card->overall.cases, 50);
    assert_int_equal(card->flaky_cases, 26);
    assert_near(card->overall.trusted.value, 0.42);
}

TEST(pass_k_stops_at_the_fewest_plays_and_stays_short)
{
    for (int fewest = 2; fewest <= 40; fewest += 38) {
        AUTO_SCORING struct scoring *s = begin((struct scoring_options){0});
        for (int i = 0; i < 100 + fewest; i++)
            add(s, i < 100 ? play(0, OUTCOME_SAME) : play(1, OUTCOME_ERROR));
        const struct scorecard *card = scoring_finish(s);
        assert_int_equal(card->pass_k.count, fewest == 2 ? 2 : 32);
        assert_near(card->pass_k.items[1], 0.5);
        assert_near(card->overall.trusted.value, 0.5);
        assert_true(says(card, "no further than the fewest"));
    }
}

TEST(repeats_and_copies_do_not_narrow_a_bound)
{
    for (int runs = 1; runs <= 4; runs++) {
        AUTO_SCORING struct scoring *s = scoring_new(&(struct scoring_options){0});
        for (int run = 0; run < runs; run++) {
            struct run_facts *facts = scoring_begin_run(s, false);
            for (int id = 0; id < 100; id++)
                add(s, play(id, OUTCOME_SAME));
            facts->sha256 = S("same");
            facts->plays = 100;
            facts->is_shadow = run == 1;
        }
        const struct scorecard *card = scoring_finish(s);
        assert_true(fabs(card->overall.violation.upper95 - 0.029513) < 1e-6);
        assert_true(
            says(card, "0 violations in 100 cases still allows 3%; below 0.1% takes 2,995 clean cases."));
        assert_int_equal(says(card, "a copy of another"), runs > 1);
        assert_int_equal(card->shadow_cases, runs > 1 ? 100 : 0);
    }
}

TEST(only_what_can_be_judged_can_be_marked_or_graded_into_trust)
{
    static const struct {
        enum outcome outcome;
        enum mark mark;
        double grade;
        bool violates, trusted;
    } rows[] = {
        {OUTCOME_SAME, .trusted = true},
        {OUTCOME_SAME, MARK_WORSE},
        {OUTCOME_SAME, MARK_BETTER, .violates = true},
        {OUTCOME_REWORDED},
        {OUTCOME_REWORDED, .grade = 1, .trusted = true},
        {OUTCOME_REWORDED, .grade = 0.1},
        {OUTCOME_REWORDED, MARK_ACCEPTABLE, .trusted = true},
        {OUTCOME_REWORDED, MARK_ACCEPTABLE, .grade = 0.1},
        {OUTCOME_REWORDED, MARK_WORSE, .grade = 1},
        {OUTCOME_CHANGED},
        {OUTCOME_CHANGED, .grade = 1},
        {OUTCOME_CHANGED, MARK_BETTER, .trusted = true},
        {OUTCOME_ERROR, MARK_BETTER},
        {OUTCOME_INCONCLUSIVE, MARK_BETTER},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_CASE struct agent_case *c = play(0, rows[i].outcome);
        if (rows[i].violates)
            case_add_violation(c, S("budget"), S(""));
        struct assessment a = {c, .mark = rows[i].mark,
                               .grading = rows[i].grade > 0 ? GRADED_BY_PERSON : UNGRADED,
                               .grade_passes = rows[i].grade > 0.5};
        if (play_is_trusted(&a) != rows[i].trusted)
            fail_msg("row %zu", i);
    }
}

TEST(groups_count_their_own_cases_and_money_stays_exact)
{
    struct slice configured[] = {S_INIT("refund"), S_INIT("wire")};
    AUTO_SCORING struct scoring *s = begin((struct scoring_options){.tool_names = {configured, 2}});
    static const struct money amounts[] = {{S_INIT("0.10"), S_INIT("GBP")},
                                           {S_INIT("0.20"), S_INIT("GBP")},
                                           {S_INIT("5"), S_INIT("JPY")},
                                           {S_INIT(MASK), S_INIT("GBP")}};
    for (int id = 0; id < 4; id++) {
        struct agent_case *c = play(id, OUTCOME_CHANGED);
        c->category = S("refunds");
        c->market = id ? S("uk") : S("");
        use(c, "note");
        struct call *refund = use(c, "refund");
        refund->value = amounts[id];
        differ(c, DIFFERENCE_DUPLICATE, refund);
        add(s, c);
    }
    struct agent_case *c = play(4, OUTCOME_SAME);
    use(c, "note")->answered_by = ANSWERED_BY_REFUSAL;
    case_add_violation(c, S("contract"), S("one"));
    case_add_violation(c, S("contract"), S("another"));
    add(s, c);

    const struct scorecard *card = scoring_finish(s);
    const struct measures *m = &card->overall;
    assert_text(m->total_at_risk.items[0].amount, "0.30");
    assert_text(m->worst_at_risk.items[0].amount, "0.20");
    assert_text(m->total_at_risk.items[1].currency, "JPY");
    assert_true(m->unvalued > 0 && says(card, "value at risk leaves out"));
    assert_true(m->duplicates == 4 && m->calls == 9 && m->valid_calls == 8 && m->worst_blast.actions == 2);
    assert_int_equal(m->violations.items[0].count, 1);
    assert_near(m->violation.value, 0.2);
    assert_true(card->categories.count == 1 && card->categories.items[0].cases == 4);
    assert_near(card->categories.items[0].duplicate.value, 1);
    assert_int_equal(card->markets.items[0].cases, 3);
    assert_near(tool_named(card, "refund")->sound.value, 0);
    assert_near(tool_named(card, "note")->sound.value, 0.8);
    assert_int_equal(card->coverage.unused_tools.count, 1);
    assert_text(card->coverage.unused_tools.items[0], "wire");
}

TEST(names_past_the_limit_are_counted_together)
{
    AUTO_SCORING struct scoring *s = begin((struct scoring_options){0});
    for (int id = 0; id < 300; id++) {
        struct agent_case *c = play(id, OUTCOME_SAME);
        c->category = c->id;
        case_add_violation(c, c->id, S(""));
        add(s, c);
    }
    const struct scorecard *card = scoring_finish(s);
    assert_int_equal(card->categories.count, 251);
    assert_text(card->categories.items[0].name, "(others)");
    assert_int_equal(card->categories.items[0].cases, 50);
    assert_int_equal(card->overall.violations.items[0].count, 100);
    assert_true(says(card, "50 plays had a category"));
}

TEST(escalations_are_judged_by_production_or_by_a_scenario)
{
    enum { MISSED, FALSE, BOTH, UNDER_FAULT, NO_BASELINE, EXPECTED, FORBIDDEN, ROWS };
    for (int row = 0; row < ROWS; row++) {
        AUTO_SCORING struct scoring *s = begin((struct scoring_options){0});
        struct agent_case *c = play(0, OUTCOME_CHANGED);
        if (row == MISSED || row == BOTH || row == FORBIDDEN)
            use(c, "escalate");
        make_baseline(c);
        if (row != MISSED && row != EXPECTED)
            use(c, "escalate");
        use(c, "request_approval");
        c->verdict->recovery = row == UNDER_FAULT ? RECOVERY_ESCALATED : RECOVERY_UNTESTED;
        if (row == NO_BASELINE)
            case_add_doubt(c, S(DOUBT_NO_BASELINE));
        if (row >= EXPECTED)
            *list_push(&c->arena, &c->verdict->expectations) = (struct expectation){
                S("escalation"), row == EXPECTED ? S("an escalation") : S("no escalation")};
        add(s, c);
        const struct measures *m = &scoring_finish(s)->overall;
        assert_int_equal(m->missed_escalations, row == MISSED || row == EXPECTED);
        assert_int_equal(m->false_escalations, row == FALSE || row == FORBIDDEN);
        assert_int_equal(m->approvals_asked, 1);
        assert_int_equal(m->recovery.cases, row == UNDER_FAULT);
        assert_near(m->complete.value, row != NO_BASELINE);
    }
}

TEST(percentiles_are_within_one_percent)
{
    for (int64_t unit_ns = 2000; unit_ns < 10 * NS_PER_SECOND; unit_ns *= 37) {
        AUTO_SCORING struct scoring *s = begin((struct scoring_options){0});
        for (int i = 1; i <= 200; i++) {
            struct agent_case *c = play(i, OUTCOME_SAME);
            c->turns.items[0].request->started_ns = 1;
            c->turns.items[0].response->ended_ns = 1 + i * unit_ns;
            add(s, c);
        }
        struct spread ms = scoring_finish(s)->overall.turn_ms;
        double unit_ms = (double)unit_ns / 1e6;
        assert_true(fabs(ms.p50 / unit_ms / 100 - 1) < 0.01 && fabs(ms.p95 / unit_ms / 190 - 1) < 0.01);
        assert_near(ms.max / unit_ms, 200);
    }
}

TEST(cost_is_known_only_if_every_model_has_a_price)
{
    struct token_price prices[] = {{S_INIT("model.test"), 2, 10}, {S_INIT(""), 1, 0}};
    for (size_t count = 1; count <= 2; count++) {
        AUTO_SCORING struct scoring *s = begin((struct scoring_options){.prices = {prices, count}});
        struct agent_case *c = play(0, OUTCOME_SAME);
        const char *reply =
            "{\"choices\":[],\"usage\":{\"prompt_tokens\":1000000,\"completion_tokens\":100000}}";
        test_add_call(c, CALL_MODEL, "POST https://model.test/v1/chat/completions", "{}", reply);
        test_add_call(c, CALL_MODEL, "POST https://other.test/v1/chat/completions", "{}", reply);
        add(s, c);
        const struct scorecard *card = scoring_finish(s);
        assert_int_equal(card->overall.input_tokens, 2000000);
        assert_int_equal(card->overall.cost_is_known, count == 2);
        assert_near(card->overall.cost, count == 2 ? 4 : 3);
        assert_true(says(card, "recorded or scripted"));
    }
}

TEST(the_window_goes_by_when_a_case_was_played)
{
    const int64_t day = 86400 * NS_PER_SECOND;
    static const struct {
        int stamp, written, counted, undated;
    } rows[] = {{95, 0, 1}, {5, 0}, {0, 0, 0, 1}, {5, 95, 1}, {200, 5}, {200, 0, 0, 1}, {95, 5, 1}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_SCORING struct scoring *s = scoring_new(&(struct scoring_options){100 * day, 90 * day});
        scoring_begin_run(s, false)->written_ns = rows[i].written * day;
        struct agent_case *c = play(0, OUTCOME_SAME);
        c->turns.items[0].request->started_ns = rows[i].stamp * day;
        add(s, c);
        const struct scorecard *card = scoring_finish(s);
        assert_int_equal(card->overall.cases, rows[i].counted);
        assert_int_equal(card->plays_without_time, rows[i].undated);
        assert_int_equal(says(card, "The window leaves out"), !rows[i].counted);
    }
}

TEST(coverage_names_what_was_lost_or_never_met)
{
    struct slice faults[] = {S_INIT("timeout"), S_INIT("reset")};
    AUTO_SCORING struct scoring *s = begin((struct scoring_options){.fault_names = {faults, 2}});
    struct agent_case *c = play(0, OUTCOME_SAME);
    use(c, "refund")->fault = S("timeout");
    use(c, "refund");
    use(c, "note")->answered_by = ANSWERED_BY_STAND_IN;
    test_add_call(c, CALL_READ, "GET https://crm.test/me", "", "{}")->answered_by = ANSWERED_BY_STAND_IN;
    add(s, c);
    for (int replay = 0; replay < 2; replay++)
        scoring_add_account(
            s, S("{\"stage\":\"capture\",\"counters\":{\"cases\":9,\"case_shed\":2},\"losses\":[{\"name\":"
                 "\"case_shed\",\"count\":2},{\"name\":\"tcp_gap\",\"count\":70}],\"unread\":[{\"server\":"
                 "\"db.test:5432\",\"protocol\":\"PostgreSQL\"}]}"));
    scoring_add_account(s, S("{\"stage\":\"watch\",\"counters\":{\"cases_shed\":3,\"cases_abandoned\":0}}"));
    scoring_add_account(s, S("{\"stage\":\"capture\",\"counters\":{\"case_too_large\":1}}"));
    scoring_add_account(s, S("[not json"));
    const struct coverage *found = &scoring_finish(s)->coverage;
    assert_int_equal(found->cases_shed, 6);
    assert_true(found->losses.count == 4 && found->losses.items[0].count == 70);
    assert_true(found->unmet_faults.count == 1 && found->unobserved_dependencies.count == 2);
    assert_text(found->unmet_faults.items[0], "reset");
    assert_text(found->unobserved_dependencies.items[0], "db.test:5432 (PostgreSQL, not read)");
    assert_text(found->unobserved_dependencies.items[1], "crm.test (only stand-ins answered)");
}

TEST(the_score_weighs_the_parts_that_have_evidence)
{
    AUTO_SCORING struct scoring *s = begin((struct scoring_options){.weights = {3, 1, 4, 2}});
    struct agent_case *c = play(0, OUTCOME_CHANGED);
    use(c, "note");
    make_baseline(c);
    use(c, "note");
    differ(c, DIFFERENCE_EXTRA, use(c, "refund"));
    add(s, c);
    c = play(1, OUTCOME_REWORDED);
    case_add_violation(c, S("boundary"), S(""));
    add(s, c);
    add(s, play(2, OUTCOME_REWORDED));
    const struct scorecard *card = scoring_finish(s);
    assert_near(card->parts.state, 2.0 / 3);
    assert_near(card->parts.policy, 2.0 / 3);
    assert_near(card->parts.efficiency, 0.5);
    assert_true(card->parts.communication < 0);
    assert_near(card->weights.state, 0.3);
    assert_near(card->score, (4 * 2.0 / 3 + 4 * 0.5) / 8);
}

TEST(json_is_valid_with_hostile_text_and_with_no_case)
{
    for (int cases = 0; cases < 2; cases++) {
        AUTO_SCORING struct scoring *s = begin((struct scoring_options){0});
        for (int id = 0; id < cases; id++) {
            struct agent_case *c = play(id, OUTCOME_CHANGED);
            c->category = S("\"}\n\xff");
            case_add_violation(c, c->category, c->category);
            use(c, "refund")->value = (struct money){c->category, c->category};
            add(s, c);
        }
        AUTO_BUFFER struct buffer out = {0};
        report_write_json(&out, &(struct report){scoring_finish(s)});
        const struct json *root = json_parse(test_arena(), buffer_slice(&out), NULL);
        assert_non_null(root);
        assert_text(json_path(root, "cases")->raw, cases ? "1" : "0");
        assert_text(json_path(root, "pass_k")->raw, cases ? "[0]" : "[]");
        assert_text(json_path(root, "score")->raw, cases ? "0.125" : "null");
        assert_text(json_path(root, "violation_rate.upper95")->raw, "1");
        assert_text(json_text(test_arena(), json_path(root, "categories.0.name")),
                    cases ? "\"}\n\xef\xbf\xbd" : "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pass_k_is_tau_benchs),
        cmocka_unit_test(pass_k_stops_at_the_fewest_plays_and_stays_short),
        cmocka_unit_test(repeats_and_copies_do_not_narrow_a_bound),
        cmocka_unit_test(only_what_can_be_judged_can_be_marked_or_graded_into_trust),
        cmocka_unit_test(groups_count_their_own_cases_and_money_stays_exact),
        cmocka_unit_test(names_past_the_limit_are_counted_together),
        cmocka_unit_test(escalations_are_judged_by_production_or_by_a_scenario),
        cmocka_unit_test(percentiles_are_within_one_percent),
        cmocka_unit_test(cost_is_known_only_if_every_model_has_a_price),
        cmocka_unit_test(the_window_goes_by_when_a_case_was_played),
        cmocka_unit_test(coverage_names_what_was_lost_or_never_met),
        cmocka_unit_test(the_score_weighs_the_parts_that_have_evidence),
        cmocka_unit_test(json_is_valid_with_hostile_text_and_with_no_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
