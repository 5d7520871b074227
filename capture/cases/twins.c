/* Identical calls can stand in for each other, as long as each turn gets one. */
#include "capture/cases/trail.h"

enum { MAX_CALLS_AHEAD = 4096 };

static int64_t deadline_of(const struct held_turn *turn)
{
    int64_t ended_ns = turn->owner && !turn->worked_on ? turn->ended_ns : INT64_MAX;
    return ended_ns < turn->trail->goes_on_ns ? ended_ns : turn->trail->goes_on_ns;
}

static int compare_deadlines(const void *left, const void *right)
{
    const struct held_turn *a = *(struct held_turn *const *)left, *b = *(struct held_turn *const *)right;
    if (deadline_of(a) != deadline_of(b))
        return deadline_of(a) < deadline_of(b) ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static bool is_in_time(const struct reading *twin, const struct held_turn *turn)
{
    return twin->request->started_ns <= deadline_of(turn) &&
           reading_was_answered_by(twin, turn->trail->goes_on_ns);
}

/* Whether each turn but `served` can have a twin of `call` that came in time. They are in order of deadline.
 */
static bool others_can_be_served(const struct cases *cases, const struct held_call *call, size_t count,
                                 const struct held_turn *served)
{
    const struct held_call *twin = TAILQ_FIRST(&cases->waiting);
    size_t steps = 0;
    for (size_t i = 0; i < count; i++) {
        if (call->candidates[i] == served)
            continue;
        while (twin && steps++ < MAX_CALLS_AHEAD &&
               !(twin->reading && twin->reading->fingerprint == call->reading->fingerprint))
            twin = TAILQ_NEXT(twin, link);
        if (!twin || steps > MAX_CALLS_AHEAD || !is_in_time(twin->reading, call->candidates[i]))
            return false;
        twin = TAILQ_NEXT(twin, link);
    }
    return true;
}

static void owe(struct held_turn *turn, uint64_t fingerprint)
{
    EACH (owed, turn->trail->owed)
        if (*owed == fingerprint)
            return;
    *list_push(&turn->arena, &turn->trail->owed) = fingerprint;
}

struct held_turn *twins_share_out(const struct cases *cases, struct held_call *call, size_t count)
{
    struct held_turn **turns = call->candidates;
    qsort(turns, count, sizeof(*turns), compare_deadlines);
    /* An agent gets to its turns in the order in which they became ready. */
    struct held_turn *first = turns[0];
    int64_t call_ns = call->exchange->request->started_ns;
    for (size_t i = 1; i < count; i++)
        if (last_event_before(turns[i], call_ns) < last_event_before(first, call_ns))
            first = turns[i];
    if (!others_can_be_served(cases, call, count, first))
        first = turns[0];
    if (!others_can_be_served(cases, call, count, first))
        return NULL;
    for (size_t i = 0; i < count; i++)
        owe(turns[i], call->reading->fingerprint);
    return first;
}
