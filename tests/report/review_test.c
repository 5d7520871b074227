/* Every mark and grade here is made up. */
#include "report/review.h"
#include "tests/support/support.h"

#include <math.h>
#include <sys/mman.h>

static struct review *loaded;

/* `second` may be NULL. The review lasts until the next call. */
static struct review *try_load(const char *first, const char *second, struct error *err)
{
    const char *texts[] = {first, second}, *paths[2];
    int fds[2];
    size_t count = second ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        fds[i] = memfd_create("review", 0);
        assert_int_equal(write(fds[i], texts[i], strlen(texts[i])), strlen(texts[i]));
        paths[i] = arena_printf(test_arena(), "/proc/self/fd/%d", fds[i]).ptr;
    }
    review_free(loaded);
    loaded = review_load(test_arena(), paths, count, err);
    while (count)
        close(fds[--count]);
    return loaded;
}

static void load(const char *first, const char *second)
{
    struct error err;
    if (!try_load(first, second, &err))
        fail_msg("%s", err.cause);
}

/* `causes` are ids, with spaces between. */
static struct assessment assess(const char *id, const char *causes, const char *reply)
{
    AUTO_CASE struct agent_case *c = case_new();
    c->id = slice_of(id);
    test_add_turn(c, "{\"message\":\"Hello\"}", reply);
    struct assessment a = {.c = c};
    for (struct slice rest = slice_of(causes); rest.len;)
        list_push(test_arena(), &a.causes)->id = slice_cut(&rest, ' ');
    review_apply(loaded, &a);
    a.c = NULL;
    return a;
}

static enum mark mark_of(const char *id, const char *causes)
{
    return assess(id, causes, "Hi").mark;
}

static bool says(const char *words)
{
    slice_list caveats = {0};
    review_caveats(loaded, test_arena(), &caveats);
    EACH (caveat, caveats)
        if (slice_contains(*caveat, slice_of(words)))
            return true;
    return false;
}

#define CHANGES \
    "marks:\n- {change: b, mark: better, reason: one}\n- {change: a, mark: Acceptable, reason: two}\n" \
    "- {change: w, mark: worse, reason: three}\n"

TEST(every_cause_must_be_marked_and_one_worse_decides)
{
    load(CHANGES, NULL);
    assert_int_equal(mark_of("c", "b"), MARK_BETTER);
    assert_int_equal(mark_of("c", "b a"), MARK_ACCEPTABLE);
    assert_int_equal(mark_of("c", "b other"), MARK_NONE);
    assert_int_equal(mark_of("c", "other b w"), MARK_WORSE);
    assert_int_equal(mark_of("c", ""), MARK_NONE);
    assert_text(assess("c", "w a", "Hi").mark_reason, "three");
    assert_false(says("no effect"));
}

TEST(a_changes_mark_does_not_clear_what_no_cause_names)
{
    load(CHANGES, NULL);
    AUTO_CASE struct agent_case *c = case_new();
    for (int is_worse = 0; is_worse < 2; is_worse++) {
        struct assessment a = {.c = c, .has_more = true};
        list_push(test_arena(), &a.causes)->id = is_worse ? S("w") : S("b");
        review_apply(loaded, &a);
        assert_int_equal(a.mark, is_worse ? MARK_WORSE : MARK_NONE);
    }
}

TEST(a_cases_own_mark_and_a_later_file_win)
{
    load(CHANGES, "marks: [{case: c, mark: better, reason: x}, {change: b, mark: worse, reason: y}]");
    assert_int_equal(mark_of("c", "w"), MARK_BETTER);
    assert_int_equal(mark_of("d", "b"), MARK_WORSE);
    struct slice reason;
    assert_int_equal(review_of_cause(loaded, S("b"), &reason), MARK_WORSE);
    assert_text(reason, "y");
    assert_true(says("1 review entry matched no case or change here, and had no effect (change a, "));
}

TEST(a_bound_mark_does_not_carry_over)
{
    load("marks: [{case: c, mark: better, causes: [a, b], reason: x}, {case: d, mark: worse, causes: a, "
         "reason: y}]",
         NULL);
    assert_int_equal(mark_of("c", "a new"), MARK_NONE);
    assert_int_equal(mark_of("d", "a new"), MARK_WORSE);
    assert_true(says("1 review entry went stale"));
    assert_int_equal(mark_of("d", "new"), MARK_NONE);
    assert_int_equal(mark_of("c", "b"), MARK_BETTER);
    assert_false(says("stale"));
}

TEST(a_bound_grade_follows_the_words_and_not_the_envelope)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{\"message\":\"Hello\"}", "{\"id\":1,\"reply\":\"Done\"}");
    load(arena_printf(test_arena(), "grades: [{case: c, grade: 0.75, prose: '%s'}, {case: d, grade: 0.25}]",
                      review_prose_digest(test_arena(), c).ptr)
             .ptr,
         NULL);
    assert_int_equal(assess("c", "", "{\"id\":1,\"reply\":\"No\"}").grading, UNGRADED);
    assert_true(says("stale"));
    struct assessment a = assess("c", "", "{\"id\":2,\"reply\":\"Done\"}");
    assert_true(a.grading == GRADED_BY_PERSON && a.grade == 0.75 && a.grade_passes);
    a = assess("d", "", "Anything");
    assert_true(a.grading == GRADED_BY_PERSON && !a.grade_passes);
}

/* So many cases that both pass, only the person, only the model, and neither; and one for the model alone. */
static struct agreement agreement_of(const unsigned counts[4], const char *later)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, S("grades:\n- {case: alone, grade: pass, model: m, rubric: r}\n"));
    for (unsigned kind = 0; kind < 4; kind++)
        for (unsigned i = 0; i < counts[kind]; i++)
            buffer_printf(
                &text,
                "- {case: %u-%u, grade: %d, rubric: r}\n- {case: %u-%u, grade: %d, model: m, rubric: r}\n",
                kind, i, kind < 2, kind, i, kind % 2 == 0);
    load(arena_copy(test_arena(), buffer_slice(&text)).ptr, later);
    return review_agreement(loaded);
}

TEST(a_model_counts_only_once_it_has_earned_it)
{
    struct agreement a = agreement_of((unsigned[]){20, 5, 10, 15}, NULL);
    assert_true(a.by_people == 50 && a.by_model == 51 && a.agrees.cases == 50);
    assert_true(fabs(a.agrees.value - 0.7) < 1e-9 && fabs(a.kappa - 0.4) < 1e-9);
    assert_true(!a.model_counts && says("may be as low as 57%"));
    assert_int_equal(assess("alone", "", "Hi").grading, UNGRADED);
    assert_true(!agreement_of((unsigned[]){24, 0, 0, 5}, NULL).model_counts && says("it takes 30"));
    assert_true(!agreement_of((unsigned[]){97, 0, 3, 0}, NULL).model_counts && says("passed most"));
    a = agreement_of((unsigned[]){30, 0, 0, 0}, NULL);
    assert_true(a.model_counts && a.kappa == 0 && says("can tell bad prose"));
    assert_true(agreement_of((unsigned[]){24, 0, 1, 5}, NULL).model_counts);
    assert_int_equal(assess("alone", "", "Hi").grading, GRADED_BY_MODEL);
    struct assessment overruled = assess("2-0", "", "Hi");
    assert_true(overruled.grading == GRADED_BY_PERSON && !overruled.grade_passes);
}

TEST(agreement_is_not_lent_to_another_model_or_rubric)
{
    const unsigned perfect[] = {30, 0, 0, 10};
    assert_false(agreement_of(perfect, "grades: {case: 0-0, grade: pass, model: n, rubric: r}").model_counts);
    assert_true(says("earlier model or rubric"));
    assert_int_equal(
        agreement_of(perfect, "grades: {case: 0-0, grade: pass, model: m, rubric: s}").agrees.cases, 0);
    assert_true(says("under another rubric"));
}

TEST(json_is_read_where_yaml_would_refuse_it)
{
    load(arena_printf(test_arena(),
                      "\xEF\xBB\xBF{\r\n\t\"marks\":[{\"case\":\"c\",\"mark\":\"better\",%*s"
                      "\"reason\":\"\\ud83d\\ude00\"}]}",
                      2 << 20, "")
             .ptr,
         NULL);
    assert_text(assess("c", "", "Hi").mark_reason, "\xF0\x9F\x98\x80");
}

TEST(errors_give_the_place_and_the_fix)
{
    static const char *const wrong[][2] = {
        {"{\"marks\":[\n {\"case\":\"c\",\"mark\":\"better\",\"reason\":\" \"}]}",
         ":2:2: a mark needs a reason"},
        {"marks: [{case: c, mark: none, reason: x}]", ":1:25: 'mark' must be"},
        {"marks: [{case: c, change: a, mark: worse, reason: x}]", "one change or for one case"},
        {"{\"grades\":[{\"case\":\"c\",\"grade\":0,\"grade\":1}]}", "already given"},
        {"grades: [{case: c, grade: 4}]", "from 0 to 1"},
        {"grades: [{case: c, grade: nan}]", "from 0 to 1"},
        {"grades: [{grade: pass}]", "needs a case"},
        {"grades: [{case: c, grade: pass, by: person, model: m}]", "names a model"},
        {"grade: []", "unknown key 'grade'"},
        {"format: 2", "only format 1"},
        {"{\"type\":\"grant\"}", "no review"},
        {"", "no review"},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct error err;
        assert_null(try_load(wrong[i][0], NULL, &err));
        if (!strstr(err.cause, wrong[i][1]) || !err.hint[0])
            fail_msg("%s", err.cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cause_must_be_marked_and_one_worse_decides),
        cmocka_unit_test(a_changes_mark_does_not_clear_what_no_cause_names),
        cmocka_unit_test(a_cases_own_mark_and_a_later_file_win),
        cmocka_unit_test(a_bound_mark_does_not_carry_over),
        cmocka_unit_test(a_bound_grade_follows_the_words_and_not_the_envelope),
        cmocka_unit_test(a_model_counts_only_once_it_has_earned_it),
        cmocka_unit_test(agreement_is_not_lent_to_another_model_or_rubric),
        cmocka_unit_test(json_is_read_where_yaml_would_refuse_it),
        cmocka_unit_test(errors_give_the_place_and_the_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
