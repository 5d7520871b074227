#include "report/scorecard.h"
#include "tests/report/flawed_plays.h"

#include <math.h>

static const char *numbered(const char *lead, int number, const char *tail)
{
    return arena_printf(test_arena(), "%s%d%s", lead, number, tail).ptr;
}

static struct agent_case *wrong_field(int number, const char *field)
{
    struct agent_case *c = play(numbered("case", number, ""), OUTCOME_CHANGED);
    const char *line = numbered("PUT https://rail.test/trips/QX", number, "Z/legs");
    act(c, line, "{}", "0.10", number % 2 ? "GBP" : "EUR");
    with(differ(c, DIFFERENCE_CHANGED, line), field, "\"second\"", "\"first\"");
    return c;
}

TEST(four_hundred_changed_cases_are_three_changes)
{
    struct scoring *s = scoring_new(&(struct scoring_options){0});
    scoring_begin_run(s, true);
    for (int i = 290; i < 305; i++)
        scoring_add(s, assess(wrong_field(i, "class"))->c);
    scoring_begin_run(s, false);
    for (int i = 0; i < 400; i++) {
        struct agent_case *c =
            i < 300 ? wrong_field(i, "class") : play(numbered("case", i, ""), OUTCOME_CHANGED);
        if (i >= 300)
            with(differ(c, i < 390 ? DIFFERENCE_MISSING : DIFFERENCE_DUPLICATE,
                        numbered("POST https://rail.test/users/ann_lee_", i, "/notes")),
                 numbered("field", i, ""), "1", "");
        scoring_add(s, assess(c)->c);
        if (i < 2)
            scoring_add(s, c);
    }
    const struct scorecard *card = scoring_finish(s);
    assert_int_equal(card->changes.count, 3);
    const struct change *changes = card->changes.items;
    assert_text(changes[0].cause.title, "POST /users/{id}/notes: duplicated");
    assert_int_equal(changes[0].cause.at_risk.count, 0);
    assert_int_equal(changes[0].cause.unvalued, 10);
    assert_text(changes[1].cause.title, "PUT /trips/{id}/legs: class changed");
    assert_text(changes[1].cause.fields.items[0], "class");
    assert_text(changes[1].cause.example, "class: \"second\" → \"first\"");
    assert_text(changes[1].examples.items[0], "case0");
    assert_text(sums_text(changes[1].cause.at_risk), "15.10 EUR, 15.10 GBP");
    assert_int_equal(changes[1].cases, 300);
    assert_int_equal(changes[1].plays, 302);
    assert_int_equal(changes[1].baseline_cases, 10);
    assert_int_equal(changes[1].baseline_total, 15);
    assert_int_equal(changes[2].cases, 90);
    assert_int_equal(card->baseline->shared, 15);
    scoring_free(s);
}

TEST(careless_retries_of_any_tool_are_one_change)
{
    struct agent_case *c = play("a", OUTCOME_CHANGED);
    for (int i = 0; i < 2; i++) {
        const char *line = i ? "POST https://rail.test/tickets" : "POST https://rail.test/refunds";
        act(c, line, "{}", "5", "GBP")->fault = S("commit-then-fail");
        act(c, line, "{}", "5", "GBP");
        differ(c, DIFFERENCE_DUPLICATE, line)->is_consequence = i;
    }
    const struct assessment *a = assess(c);
    assert_text(a->causes.items[1].tool, "POST /tickets");
    struct grouping *g = grouping_new();
    grouping_add(g, a, false);
    change_list changes = grouping_finish(g, NULL);
    assert_int_equal(changes.count, 1);
    assert_text(changes.items[0].cause.tool, "");
    assert_text(sums_text(changes.items[0].cause.at_risk), "10.00 GBP");
    assert_true(changes.items[0].plays == 1 && changes.items[0].plays_with_more == 1);
    grouping_free(g);
}

TEST(causes_past_the_cap_are_counted_together)
{
    struct grouping *g = grouping_new();
    for (int i = 0; i < MAX_CHANGES_LISTED + 7; i++) {
        struct agent_case *c = play(numbered("case", i, ""), OUTCOME_CHANGED);
        differ(c, DIFFERENCE_EXTRA, "POST https://rail.test/")->operation = slice_of(numbered("tool", i, ""));
        if (i >= MAX_CHANGES_LISTED)
            differ(c, DIFFERENCE_EXTRA, "POST https://rail.test/other");
        grouping_add(g, assess(c), false);
    }
    change_list changes = grouping_finish(g, NULL);
    assert_int_equal(changes.count, MAX_CHANGES_LISTED + 1);
    assert_text(changes.items[0].cause.id, "more-extra");
    assert_int_equal(changes.items[0].cases, 7);
    assert_int_equal(changes.items[0].plays, 7);
    assert_int_equal(changes.items[0].cause.unvalued, 14);
    grouping_free(g);
}

TEST(a_sum_past_all_bounds_is_not_a_smaller_one)
{
    struct grouping *g = grouping_new();
    for (int i = 0; i < 3; i++) {
        struct agent_case *c = wrong_field(1, "class");
        c->turns.items[0].calls.items[0].value.amount = i < 2 ? S("999999999999999999") : S("0");
        grouping_add(g, assess(c), false);
    }
    assert_text(sums_text(grouping_finish(g, NULL).items[0].cause.at_risk), "? GBP");
    grouping_free(g);
}

/* A letter for each play: it passes, gets field a or b wrong, or is inconclusive. */
static void add_plays(struct pairing *p, bool is_baseline, int number, const char *plays)
{
    for (; *plays; plays++) {
        struct agent_case *c =
            strchr("ab", *plays)
                ? wrong_field(number, *plays == 'a' ? "a" : "b")
                : play(numbered("case", number, ""), *plays == 'p' ? OUTCOME_SAME : OUTCOME_INCONCLUSIVE);
        pairing_add(p, assess(c), is_baseline);
    }
}

static const struct comparison_of_runs *compare(struct pairing *p, const char *const (*rows)[2], int count)
{
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < count; i++)
            add_plays(p, side == 0, i, rows[i][side]);
    return pairing_finish(p);
}

TEST(repeats_are_folded_and_lone_cases_left_out)
{
    static const char *const rows[][2] = {{"aaaa", "pppp"}, {"ab", "pa"}, {"pp", "ap"}, {"pa", "ap"},
                                          {"p", "pppa"},    {"ii", "ii"}, {"a", ""},    {"", "a"}};
    struct pairing *p = pairing_new();
    const struct comparison_of_runs *r = compare(p, rows, COUNT_OF(rows));
    assert_true(r->shared == 6 && r->only_baseline == 1 && r->only_candidate == 1 && r->uneven == 1);
    assert_true(r->fixed == 2 && r->broken == 1 && !r->is_beyond_chance);
    assert_text(r->broken_examples.items[0], "case2");
    assert_true(r->candidate_trusted.hits == 3.25 && r->baseline_trusted.hits == 2.5);
    assert_true(r->baseline_noise.hits == 3 && r->baseline_noise.cases == 5);
    assert_true(r->baseline_unsteady.hits == 2 && r->baseline_unsteady.cases == 4);
    pairing_free(p);
}

TEST(six_cases_one_way_are_beyond_chance_and_five_are_not)
{
    static const char *const rows[][2] = {{"ppp", "aaa"}, {"p", "a"}, {"p", "a"},
                                          {"p", "a"},     {"p", "a"}, {"p", "a"}};
    for (int count = 5; count <= 6; count++) {
        struct pairing *p = pairing_new();
        const struct comparison_of_runs *r = compare(p, rows, count);
        assert_true(fabs(r->p_value - (count == 5 ? 0.0625 : 0.03125)) < 1e-9);
        assert_int_equal(r->is_beyond_chance, count == 6);
        pairing_free(p);
    }
}

TEST(without_a_baseline_there_is_no_comparison)
{
    struct pairing *p = pairing_new();
    add_plays(p, false, 1, "pa");
    assert_null(pairing_finish(p));
    pairing_free(p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_hundred_changed_cases_are_three_changes),
        cmocka_unit_test(careless_retries_of_any_tool_are_one_change),
        cmocka_unit_test(causes_past_the_cap_are_counted_together),
        cmocka_unit_test(a_sum_past_all_bounds_is_not_a_smaller_one),
        cmocka_unit_test(repeats_are_folded_and_lone_cases_left_out),
        cmocka_unit_test(six_cases_one_way_are_beyond_chance_and_five_are_not),
        cmocka_unit_test(without_a_baseline_there_is_no_comparison),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
