/* Two candidates on the same cases. */
#include "core/base/map.h"
#include "report/changes.h"

#include <stdlib.h>

#define SIGNIFICANCE 0.05

enum { MAX_EXAMPLES = 10, REMEMBERED_PLAYS = 64 };

/* The plays of one case by one candidate. */
struct record {
    uint32_t plays, trusted;
    uint64_t first_trusted; /* a bit for each of the first plays */
};

struct pair {
    struct slice id;
    struct pair *next;
    struct record candidate, baseline;
    /* The rest is of the baseline's plays that were conclusive. The hashes are of the first. */
    uint64_t conditions, conduct;
    bool is_judged, departs, is_repeated, varies;
};

struct pairing {
    struct arena arena;
    struct map by_id;
    struct pair *first, *last;
    struct comparison_of_runs result;
};

struct pairing *pairing_new(void)
{
    return must_alloc(sizeof(struct pairing));
}

void pairing_free(struct pairing *p)
{
    if (!p)
        return;
    map_free(&p->by_id);
    arena_free(&p->arena);
    free(p);
}

static struct pair *pair_of(struct pairing *p, struct slice id)
{
    struct pair *pair = map_get(&p->by_id, id);
    if (pair)
        return pair;
    pair = arena_new(&p->arena, struct pair);
    pair->id = arena_copy(&p->arena, id);
    map_put(&p->by_id, pair->id, pair);
    *(p->last ? &p->last->next : &p->first) = pair;
    p->last = pair;
    return pair;
}

/* Equal for plays with the same causes, in any order, apart from wording. */
static uint64_t conduct_of(const struct assessment *a)
{
    uint64_t hash = 0;
    EACH (cause, a->causes)
        if (!slice_equal(cause->kind, S("reworded")))
            hash += hash_bytes(cause->id) ^ hash_bytes(cause->tool);
    return hash;
}

/* Plays under other faults may differ with good reason. */
static void note_noise(struct pair *pair, const struct assessment *a)
{
    const struct trial *trial = &a->c->trial;
    uint64_t conditions = trial->faults.len ? hash_bytes(trial->faults) ^ trial->seed : 0;
    pair->departs |= !a->c->verdict->passed;
    if (!pair->is_judged) {
        pair->is_judged = true;
        pair->conditions = conditions;
        pair->conduct = conduct_of(a);
    } else if (conditions == pair->conditions) {
        pair->is_repeated = true;
        pair->varies |= conduct_of(a) != pair->conduct;
    }
}

void pairing_add(struct pairing *p, const struct assessment *a, bool is_baseline)
{
    if (!is_baseline && !p->first)
        return;
    struct pair *pair = pair_of(p, a->c->id);
    struct record *record = is_baseline ? &pair->baseline : &pair->candidate;
    if (a->trusted && record->plays < REMEMBERED_PLAYS)
        record->first_trusted |= UINT64_C(1) << record->plays;
    record->plays++;
    record->trusted += a->trusted;
    if (is_baseline && a->c->verdict->outcome != OUTCOME_INCONCLUSIVE)
        note_noise(pair, a);
}

/*
 * Above 0 if the candidate did better. The side with more plays has more chances to slip, which would tilt
 * the sign test even between equals, so each side is taken at as many plays as the other has.
 */
static int64_t lead_of(const struct pair *pair)
{
    const struct record *ours = &pair->candidate, *theirs = &pair->baseline;
    if (ours->plays == theirs->plays)
        return (int64_t)ours->trusted - theirs->trusted;
    size_t plays = min_size(ours->plays, theirs->plays);
    uint64_t mask = plays < REMEMBERED_PLAYS ? (UINT64_C(1) << plays) - 1 : UINT64_MAX;
    return __builtin_popcountll(ours->first_trusted & mask) -
           __builtin_popcountll(theirs->first_trusted & mask);
}

static void count_case(struct arena *arena, uint64_t *count, slice_list *examples, struct slice id)
{
    if (++*count <= MAX_EXAMPLES)
        *list_push(arena, examples) = id;
}

const struct comparison_of_runs *pairing_finish(struct pairing *p)
{
    if (!p->first)
        return NULL;
    struct comparison_of_runs *r = &p->result;
    double ours = 0, theirs = 0;
    uint64_t judged = 0, noisy = 0, repeated = 0, varying = 0;
    for (const struct pair *pair = p->first; pair; pair = pair->next) {
        r->only_candidate += pair->baseline.plays == 0;
        r->only_baseline += pair->candidate.plays == 0;
        if (pair->baseline.plays == 0 || pair->candidate.plays == 0)
            continue;
        r->shared++;
        r->uneven += pair->baseline.plays != pair->candidate.plays;
        ours += (double)pair->candidate.trusted / pair->candidate.plays;
        theirs += (double)pair->baseline.trusted / pair->baseline.plays;
        judged += pair->is_judged;
        noisy += pair->departs || pair->varies;
        repeated += pair->is_repeated;
        varying += pair->varies;
        int64_t lead = lead_of(pair);
        if (lead > 0)
            count_case(&p->arena, &r->fixed, &r->fixed_examples, pair->id);
        if (lead < 0)
            count_case(&p->arena, &r->broken, &r->broken_examples, pair->id);
    }
    r->p_value = sign_test(r->fixed, r->broken);
    r->is_beyond_chance = r->p_value < SIGNIFICANCE;
    r->candidate_trusted = rate_of(ours, r->shared);
    r->baseline_trusted = rate_of(theirs, r->shared);
    r->baseline_noise = rate_of((double)noisy, judged);
    r->baseline_unsteady = rate_of((double)varying, repeated);
    return r;
}
