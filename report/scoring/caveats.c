#include "report/scoring/caveats.h"

#include "report/gate_words.h"
#include "report/scoring/sums.h"
#include "report/words.h"

#include <inttypes.h>

#define RARE 0.001

#define SAY(w, ...) (*list_push((w)->arena, &(w)->card->caveats) = arena_printf((w)->arena, __VA_ARGS__))

#define WARN(w, ...) (*list_push((w)->arena, &(w)->card->warnings) = SAY(w, __VA_ARGS__))

struct writer {
    struct arena *arena;
    struct scorecard *card;
};

/* "2,995 clean cases" */
static const char *so_many(struct writer *w, uint64_t count, const char *one, const char *many)
{
    return arena_printf(w->arena, "%s %s", count_text(count).text, count == 1 ? one : many).ptr;
}

static const char *cases(struct writer *w, uint64_t count)
{
    return so_many(w, count, "case", "cases");
}

static const char *plays(struct writer *w, uint64_t count)
{
    return so_many(w, count, "play", "plays");
}

static void of_numbers(struct writer *w)
{
    const struct scorecard *card = w->card;
    const struct measures *m = &card->overall;
    const char *allowed = percent_up(w->arena, m->violation.upper95);
    if (m->violation.hits > 0)
        SAY(w, "Violations in %.0f of %s allow a true rate of up to %s.", m->violation.hits,
            cases(w, m->cases), allowed);
    else if (m->violation.upper95 > RARE)
        SAY(w, "0 violations in %s still allows %s; below 0.1%% takes %s.", cases(w, m->cases), allowed,
            so_many(w, clean_cases_needed(RARE), "clean case", "clean cases"));
    else
        SAY(w, "0 violations in %s still allows %s.", cases(w, m->cases), allowed);
    if (m->plays > m->cases)
        SAY(w, "Repeats are not independent evidence: the bounds rest on %s, not on %s.", cases(w, m->cases),
            plays(w, m->plays));
    else if (card->live_model_cases)
        SAY(w, "Each case was played once, so nothing shows whether a live model would do the same again.");
    if (card->most_plays > card->fewest_plays)
        SAY(w,
            "Cases were played from %" PRIu64 " to %" PRIu64
            " times, and pass^k goes no further than the fewest.",
            card->fewest_plays, card->most_plays);
}

static void of_method(struct writer *w)
{
    const struct scorecard *card = w->card;
    const struct measures *m = &card->overall;
    if (card->canned_model_cases)
        SAY(w,
            "In %s the model's replies were recorded or scripted, which tests the agent's code but no prompt "
            "or model.",
            cases(w, card->canned_model_cases));
    if (card->scenario_cases)
        SAY(w,
            "%s came from scenarios. Chosen cases are no random sample of traffic, which the bounds assume.",
            cases(w, card->scenario_cases));
    if (!card->faulted_cases)
        SAY(w, "No fault was met, so nothing shows what the agent does when a dependency fails.");
    if (m->ungraded)
        SAY(w, "Nobody has graded the new wording in %s. Until then, a reworded play is not trusted.",
            plays(w, m->ungraded));
    if (m->outcomes[OUTCOME_INCONCLUSIVE])
        SAY(w, "%s could not be judged. An inconclusive play is not trusted, and may hide a failure.",
            plays(w, m->outcomes[OUTCOME_INCONCLUSIVE]));
    if (m->unvalued)
        SAY(w, "The value at risk leaves out %s whose value is not known.",
            so_many(w, m->unvalued, "action", "actions"));
    if (m->turn_ms.count)
        SAY(w, "Latency was measured in the sandbox, without the real time of the services and models that "
               "it answered for.");
}

static void of_coverage(struct writer *w)
{
    const struct scorecard *card = w->card;
    const struct coverage *c = &card->coverage;
    if (c->unused_tools.count)
        SAY(w, "There is no evidence about %s that the candidate never used.",
            so_many(w, c->unused_tools.count, "tool", "tools"));
    if (c->cases_shed)
        SAY(w, "The evidence lacks %s shed under load, when behaviour may differ.", cases(w, c->cases_shed));
    if (c->unobserved_dependencies.count)
        SAY(w, "Nothing shows what the agent would really do with %s whose answers were never observed.",
            so_many(w, c->unobserved_dependencies.count, "dependency", "dependencies"));
    if (card->plays_among_others)
        SAY(w,
            "%s had a category, market or tool past the limit of those listed, counted under \"(others)\".",
            plays(w, card->plays_among_others));
}

static void of_window(struct writer *w)
{
    if (w->card->plays_before_window)
        SAY(w, "The window leaves out %s from before it.", plays(w, w->card->plays_before_window));
    if (w->card->plays_without_time)
        SAY(w, "The window leaves out %s with no time, which cannot be shown to be recent.",
            plays(w, w->card->plays_without_time));
}

static bool both_differ(struct slice a, struct slice b)
{
    return a.len && b.len && !slice_equal(a, b);
}

static bool is_other_agent(const struct run_facts *a, const struct run_facts *b)
{
    bool differs =
        both_differ(a->agent_commit, b->agent_commit) || both_differ(a->agent_command, b->agent_command);
    EACH (ours, a->files)
        EACH (theirs, b->files)
            differs |= slice_equal(ours->role, S("agent")) && slice_equal(theirs->role, S("agent")) &&
                       slice_equal(ours->name, theirs->name) && both_differ(ours->sha256, theirs->sha256);
    EACH (ours, a->labels)
        EACH (theirs, b->labels)
            differs |=
                slice_equal_nocase(ours->name, theirs->name) && both_differ(ours->value, theirs->value);
    return differs;
}

static void of_runs(struct writer *w)
{
    const struct run_facts *known = NULL;
    uint64_t copies = 0, unverified = 0;
    bool is_mixed = false;
    EACH (run, w->card->runs) {
        copies += run->is_copy && run->plays;
        unverified += !run->is_intact;
        is_mixed |= run->mixes_releases && !run->is_baseline;
        if (run->is_baseline || !(run->agent_command.len || run->agent_commit.len || run->labels.count))
            continue;
        is_mixed |= known && is_other_agent(known, run);
        known = run;
    }
    if (is_mixed)
        WARN(w, "The runs differ in the agent's command, commit, files or labels, so these measures describe "
                "no one release.");
    if (copies)
        SAY(w, "%s a copy of another. Copies pass for repeats, which flatters pass^k and inflates totals.",
            so_many(w, copies, "run was", "runs were"));
    if (unverified)
        SAY(w, "%s not pass verify, so cases may have been changed or removed.",
            so_many(w, unverified, "run does", "runs do"));
}

static void of_origins(struct writer *w)
{
    uint64_t unfinished = 0, narrowed = 0, resealed = 0;
    EACH (run, w->card->runs) {
        unfinished += run->is_unfinished;
        narrowed += run->is_narrowed;
        resealed += slice_equal(run->written_by, S("copy"));
    }
    if (unfinished)
        WARN(w, "%s unfinished, so the cases that were never played may hide a failure.",
             so_many(w, unfinished, "run is", "runs are"));
    if (narrowed)
        WARN(w, "%s only cases that were chosen, with --case or by `shrink`, and so no fair sample.",
             so_many(w, narrowed, "run holds", "runs hold"));
    if (resealed)
        WARN(w,
             "%s written by `copy`, which seals whatever it reads: nothing shows that those plays are "
             "genuine, "
             "complete or not counted twice.",
             so_many(w, resealed, "run was", "runs were"));
}

static void of_acts_outside_cases(struct writer *w)
{
    uint64_t actions = tally_of(w->card->coverage.losses, S("actions_outside_cases"));
    uint64_t refused = tally_of(w->card->coverage.losses, S("refused_outside_cases"));
    if (actions)
        WARN(w, "The candidate proposed %s outside any case, which no verdict or rate covers.",
             so_many(w, actions, "action", "actions"));
    if (refused)
        WARN(w, "The sandbox refused %s outside any case, which no verdict or rate covers.",
             so_many(w, refused, "attempt", "attempts"));
}

void caveats_write(struct arena *arena, struct scorecard *card)
{
    struct writer w = {arena, card};
    if (card->overall.cases) {
        of_numbers(&w);
        of_method(&w);
    } else {
        SAY(&w, "No case counts, so there is no evidence either way.");
    }
    of_coverage(&w);
    of_window(&w);
    of_runs(&w);
    of_origins(&w);
    of_acts_outside_cases(&w);
}
