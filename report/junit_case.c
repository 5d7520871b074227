#include "report/junit_case.h"

#include "core/base/clock.h"
#include "report/summary.h"

#include <inttypes.h>

enum { MAX_DETAILS = 20 };

/* CI follows a test by its name, so the name holds only what tells one play of a case from another. */
static struct slice play_name(struct arena *arena, const struct agent_case *c, size_t run)
{
    struct slice name = c->id;
    if (c->trial.seed)
        add_clause(arena, &name, " ", arena_printf(arena, "seed %" PRIu64, c->trial.seed));
    if (c->repeat)
        add_clause(arena, &name, " ", arena_printf(arena, "repeat %u", c->repeat));
    if (run)
        add_clause(arena, &name, " ", arena_printf(arena, "run %zu", run + 1));
    return name;
}

static double play_seconds(const struct agent_case *c)
{
    double seconds = 0;
    EACH (turn, c->turns)
        if (turn->request && turn->response && turn->request->started_ns > 0 &&
            turn->response->ended_ns > turn->request->started_ns)
            seconds += (double)(turn->response->ended_ns - turn->request->started_ns) / (double)NS_PER_SECOND;
    return seconds;
}

/* An inconclusive play is an error, since CI shows a skipped test as fine. */
static void judge_play(struct testcase *t, const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    bool fails_grade = a->grading != UNGRADED && !a->grade_passes;
    bool lacks_verdict = v->outcome == OUTCOME_ERROR || v->outcome == OUTCOME_INCONCLUSIVE;
    t->result = RESULT_FAILURE;
    if (v->violations.count)
        t->type = S("violation");
    else if (a->mark == MARK_WORSE)
        t->type = S("marked worse");
    else if (a->trusted || (v->passed && !fails_grade && !lacks_verdict))
        t->result = RESULT_PASS;
    else if (v->passed && fails_grade)
        t->type = S("failed its grade");
    else
        *t = (struct testcase){.result = lacks_verdict ? RESULT_ERROR : RESULT_FAILURE,
                               .type = slice_of(outcome_names[v->outcome])};
}

static void describe_play(struct arena *arena, struct testcase *t, const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    t->message = v->reason.len ? v->reason : a->causes.count ? a->causes.items[0].title : t->type;
    for (size_t i = 0; i < min_size(a->causes.count, MAX_DETAILS); i++) {
        const struct cause *cause = &a->causes.items[i];
        struct slice line = cause->title;
        add_clause(arena, &line, " ", arena_printf(arena, "(change %.*s)", FMT(cause->id)));
        add_clause(arena, &line, ": ", cause->example);
        *list_push(arena, &t->details) = line;
    }
    if (a->causes.count > MAX_DETAILS)
        *list_push(arena, &t->details) = arena_printf(arena, "and %zu more", a->causes.count - MAX_DETAILS);
    if (a->at_risk.count)
        *list_push(arena, &t->details) =
            arena_printf(arena, "at risk: %s", money_words(arena, a->at_risk).ptr);
    if (a->mark != MARK_NONE)
        *list_push(arena, &t->details) =
            arena_printf(arena, "marked %s: %.*s", mark_names[a->mark], FMT(a->mark_reason));
    if (t->result == RESULT_PASS && !a->trusted)
        *list_push(arena, &t->details) = S("passed, but not trusted until its prose is graded");
    if (v->command.len)
        *list_push(arena, &t->details) = arena_printf(arena, "to play it again: %.*s", FMT(v->command));
}

struct testcase testcase_of_play(struct arena *arena, const struct assessment *a, size_t run)
{
    struct testcase t = {0};
    judge_play(&t, a);
    describe_play(arena, &t, a);
    t.group = a->c->category.len ? a->c->category : S("cases");
    t.name = play_name(arena, a->c, run);
    t.seconds = play_seconds(a->c);
    return t;
}
