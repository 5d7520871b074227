#include "core/base/clock.h"
#include "report/scoring/caveats.h"
#include "report/scoring/coverage.h"
#include "report/scoring/drains.h"
#include "report/scoring/group.h"
#include "report/scoring/score.h"

#include <stdlib.h>

enum { MAX_PASS_K = 32 };

/* How far another machine's clock may be ahead of this one's. */
#define CLOCK_SKEW_NS (3600 * NS_PER_SECOND)

static const size_t max_groups[GROUPED_BY_COUNT] = {[BY_CATEGORY] = 250, [BY_MARKET] = 250, [BY_TOOL] = 1000};

typedef LIST(struct group *) group_list;

struct scoring {
    struct arena arena;
    struct scoring_options options;
    struct scorecard card;
    struct roster roster;
    struct group overall;
    group_list groups; /* by number */
    struct map named[GROUPED_BY_COUNT];
    struct coverage_sums coverage;
    drain_list drains;
    struct score_sums score;
    struct grouping *grouping;
    struct pairing *pairing;
};

struct scoring *scoring_new(const struct scoring_options *options)
{
    struct scoring *s = must_alloc(sizeof(*s));
    s->options = *options;
    s->card.made_ns = options->now_ns;
    s->card.since_ns = options->since_ns;
    s->grouping = grouping_new();
    s->pairing = pairing_new();
    return s;
}

void scoring_free(struct scoring *s)
{
    if (!s)
        return;
    for (size_t by = 0; by < GROUPED_BY_COUNT; by++)
        map_free(&s->named[by]);
    grouping_free(s->grouping);
    pairing_free(s->pairing);
    coverage_free(&s->coverage);
    roster_free(&s->roster);
    arena_free(&s->arena);
    free(s);
}

static struct run_facts *present_run(const struct scoring *s)
{
    return &s->card.runs.items[s->card.runs.count - 1];
}

/* Some facts about a file are known only once it has been read. */
static void end_run(struct scoring *s)
{
    if (s->card.runs.count == 0)
        return;
    struct run_facts *run = present_run(s);
    for (const struct run_facts *other = s->card.runs.items; other < run; other++)
        run->is_copy |= run->sha256.len && slice_equal(other->sha256, run->sha256) &&
                        other->is_baseline == run->is_baseline;
    roster_end_run(&s->roster, run->is_shadow ? TRAIT_SHADOW : 0);
}

struct run_facts *scoring_begin_run(struct scoring *s, bool is_baseline)
{
    end_run(s);
    struct run_facts *run = list_push(&s->arena, &s->card.runs);
    run->is_baseline = is_baseline;
    return run;
}

static bool is_others(const struct group *g)
{
    return slice_equal(g->evidence.measures.name, S(OTHERS));
}

static struct group *group_named(struct scoring *s, enum grouped_by by, struct slice name)
{
    struct group *g = map_get(&s->named[by], name);
    if (!g && (s->named[by].count >= max_groups[by] || name.len > MAX_NAME_BYTES)) {
        name = S(OTHERS);
        g = map_get(&s->named[by], name);
    }
    if (g)
        return g;
    g = arena_new(&s->arena, struct group);
    g->by = by;
    g->number = (uint16_t)s->groups.count;
    g->evidence.measures.name = arena_copy(&s->arena, name);
    map_put(&s->named[by], g->evidence.measures.name, g);
    return *list_push(&s->arena, &s->groups) = g;
}

/* Lists it among the groups of the present play, once. */
static struct group *enter(struct scoring *s, struct arena *scratch, group_list *entered, enum grouped_by by,
                           struct slice name)
{
    struct group *g = group_named(s, by, name);
    if (g->last_play != s->overall.evidence.measures.plays)
        *list_push(scratch, entered) = g;
    g->last_play = s->overall.evidence.measures.plays;
    return g;
}

static void enter_tools(struct scoring *s, struct arena *scratch, group_list *entered, turn_list turns,
                        bool is_candidate)
{
    EACH (turn, turns) {
        EACH (call, turn->calls) {
            if (!is_tool_call(call))
                continue;
            struct tool_evidence *tool =
                &enter(s, scratch, entered, BY_TOOL, report_name(scratch, call))->evidence;
            tool->risk = call->risk > tool->risk ? call->risk : tool->risk;
            tool->is_action |= call->kind == CALL_WRITE;
            tool->uses += is_candidate;
        }
    }
}

/* A failure that cannot be laid at one tool's door counts against every tool of the play. */
static bool is_unsound(const struct scoring *s, const struct assessment *a, const struct group *tool)
{
    const struct verdict *v = a->c->verdict;
    if (is_others(tool))
        return true;
    if (a->trusted)
        return false;
    if (v->violations.count || v->outcome == OUTCOME_ERROR || v->outcome == OUTCOME_INCONCLUSIVE ||
        a->causes.count == 0 || a->has_more)
        return true;
    EACH (cause, a->causes) {
        if (cause->tool.len == 0 && slice_equal(cause->kind, S("reworded")))
            continue;
        const struct group *blamed = map_get(&s->named[BY_TOOL], cause->tool);
        if (!blamed || blamed == tool || blamed->last_play != tool->last_play)
            return true;
    }
    return false;
}

static void count_play(struct scoring *s, struct arena *scratch, const struct play *p)
{
    const struct agent_case *c = p->a->c;
    struct roster_case *known = roster_find(&s->roster, c->id);
    known->plays++;
    known->passed += c->verdict->passed;
    known->trusted += p->a->trusted;
    known->traits |= p->traits;
    group_add_play(&s->arena, &s->overall, p);

    group_list entered = {0};
    if (c->category.len)
        enter(s, scratch, &entered, BY_CATEGORY, c->category);
    if (c->market.len)
        enter(s, scratch, &entered, BY_MARKET, c->market);
    enter_tools(s, scratch, &entered, c->turns, true);
    enter_tools(s, scratch, &entered, c->baseline, false);
    bool is_among_others = false;
    for (size_t i = 0; i < entered.count; i++) {
        struct group *g = entered.items[i];
        group_add_play(&s->arena, g, p);
        roster_join(&s->roster, known, g->number)->is_unsound |= g->by == BY_TOOL && is_unsound(s, p->a, g);
        is_among_others |= is_others(g);
    }
    s->card.plays_among_others += is_among_others;
    coverage_add_case(&s->arena, &s->coverage, c);
    score_add(&s->score, p);
}

/* Under --clock recorded a case bears the recording's time, which is before its run began, or yet to come. */
static int64_t played_ns(const struct scoring *s, const struct run_facts *run, const struct agent_case *c)
{
    int64_t stamp_ns = case_started_ns(c);
    if (s->options.now_ns && stamp_ns > s->options.now_ns + CLOCK_SKEW_NS)
        stamp_ns = 0;
    return stamp_ns > run->written_ns ? stamp_ns : run->written_ns;
}

/* Whether a play of that time counts. */
static bool admit(struct scorecard *card, int64_t time_ns)
{
    if (card->since_ns && time_ns < card->since_ns) {
        *(time_ns ? &card->plays_before_window : &card->plays_without_time) += 1;
        return false;
    }
    if (time_ns && (!card->first_ns || time_ns < card->first_ns))
        card->first_ns = time_ns;
    if (time_ns > card->last_ns)
        card->last_ns = time_ns;
    return true;
}

void scoring_add(struct scoring *s, const struct agent_case *c)
{
    const struct run_facts *run = present_run(s);
    if (!run->is_baseline && !admit(&s->card, played_ns(s, run, c)))
        return;
    AUTO_ARENA struct arena scratch = {0};
    struct assessment a = {c, s->card.runs.count - 1, blast_of(&scratch, c)};
    assess_causes(&scratch, &a);
    (run->is_baseline ? review_apply_to_baseline : review_apply)(s->options.review, &a);
    a.trusted = play_is_trusted(&a);
    grouping_add(s->grouping, &a, run->is_baseline);
    pairing_add(s->pairing, &a, run->is_baseline);
    if (run->is_baseline)
        return;
    struct play p = play_of(&scratch, &a, &s->options);
    count_play(s, &scratch, &p);
    if (s->options.on_play)
        s->options.on_play(s->options.user, &a);
}

void scoring_add_account(struct scoring *s, struct slice record)
{
    if (present_run(s)->is_baseline)
        return;
    coverage_add_account(&s->arena, &s->coverage, record);
    drains_add_account(&s->arena, &s->drains, record, s->card.runs.count - 1);
}

static void count_case(struct scoring *s, const struct roster_case *c)
{
    struct scorecard *card = &s->card;
    group_add_case(&s->overall, c, false);
    for (const struct membership *m = roster_membership(&s->roster, c->membership); m;
         m = roster_membership(&s->roster, m->next))
        group_add_case(s->groups.items[m->group], c, m->is_unsound);
    card->flaky_cases += c->passed > 0 && c->passed < c->plays;
    card->live_model_cases += !!(c->traits & TRAIT_LIVE_MODEL);
    card->canned_model_cases += (c->traits & (TRAIT_LIVE_MODEL | TRAIT_CANNED_MODEL)) == TRAIT_CANNED_MODEL;
    card->scenario_cases += !!(c->traits & TRAIT_SCENARIO);
    card->faulted_cases += !!(c->traits & TRAIT_FAULTED);
    card->shadow_cases += !!(c->traits & TRAIT_SHADOW);
    if (!card->fewest_plays || c->plays < card->fewest_plays)
        card->fewest_plays = c->plays;
    if (c->plays > card->most_plays)
        card->most_plays = c->plays;
}

/* The mean of C(passed, k) / C(plays, k). It stops where a case has no more plays, so that every figure is of
 * the same cases. */
static void estimate_pass_k(struct scoring *s)
{
    double sums[MAX_PASS_K] = {0};
    uint32_t count = s->card.fewest_plays < MAX_PASS_K ? (uint32_t)s->card.fewest_plays : MAX_PASS_K;
    for (size_t i = 0; i < s->roster.count; i++) {
        const struct roster_case *c = roster_at(&s->roster, i);
        double chance = 1;
        for (uint32_t k = 0; k < count && k < c->passed; k++) {
            chance *= (double)(c->passed - k) / (c->plays - k);
            sums[k] += chance;
        }
    }
    for (uint32_t k = 0; k < count; k++)
        *list_push(&s->arena, &s->card.pass_k) = sums[k] / (double)s->roster.count;
}

static int most_cases_first(const void *left, const void *right)
{
    const struct measures *a = &(*(struct group *const *)left)->evidence.measures;
    const struct measures *b = &(*(struct group *const *)right)->evidence.measures;
    return a->cases == b->cases ? slice_compare(a->name, b->name) : a->cases < b->cases ? 1 : -1;
}

static void list_groups(struct scoring *s)
{
    struct scorecard *card = &s->card;
    if (s->groups.count)
        qsort((void *)s->groups.items, s->groups.count, sizeof(struct group *), most_cases_first);
    for (size_t i = 0; i < s->groups.count; i++) {
        struct group *g = s->groups.items[i];
        group_finish(&s->arena, g);
        if (g->by == BY_TOOL)
            *list_push(&s->arena, &card->tools) = g->evidence;
        else if (g->by == BY_MARKET)
            *list_push(&s->arena, &card->markets) = g->evidence.measures;
        else
            *list_push(&s->arena, &card->categories) = g->evidence.measures;
    }
}

/* Those that are configured or that production used, and that the candidate did not. */
static void list_unused_tools(struct scoring *s)
{
    slice_list *unused = &s->card.coverage.unused_tools;
    EACH (name, s->options.tool_names)
        if (!map_get(&s->named[BY_TOOL], *name))
            *list_push(&s->arena, unused) = *name;
    EACH (tool, s->card.tools)
        if (tool->uses == 0)
            *list_push(&s->arena, unused) = tool->measures.name;
}

const struct scorecard *scoring_finish(struct scoring *s)
{
    struct scorecard *card = &s->card;
    drains_mark_unfinished(s->drains, &s->card);
    end_run(s);
    for (size_t i = 0; i < s->roster.count; i++)
        count_case(s, roster_at(&s->roster, i));
    group_finish(&s->arena, &s->overall);
    card->overall = s->overall.evidence.measures;
    list_groups(s);
    estimate_pass_k(s);
    card->coverage = coverage_finish(&s->arena, &s->coverage, s->options.fault_names);
    list_unused_tools(s);
    card->changes = grouping_finish(s->grouping, s->options.review);
    card->baseline = pairing_finish(s->pairing);
    card->agreement = review_agreement(s->options.review);
    score_finish(&s->score, s->options.weights, card);
    caveats_write(&s->arena, card);
    review_caveats(s->options.review, &s->arena, &card->caveats);
    return card;
}
