/* Calls that have rival turns wait in the order of their start, so that each is placed knowing the earlier
 * ones. */
#include "capture/cases/trail.h"

/* How long a call waits for what turns that work on after their answer do next. */
#define WORKING_WAIT_NS (10 * NS_PER_SECOND)

static struct slice key_of(const struct held_call *call)
{
    return slice_at(&call->serial, sizeof(call->serial));
}

void waiting_add(struct cases *cases, struct held_call *call)
{
    TAILQ_INSERT_TAIL(&cases->waiting, call, link);
    map_put(&cases->waiting_by_serial, key_of(call), call);
    call->is_waiting = true;
}

void waiting_remove(struct cases *cases, struct held_call *call)
{
    if (!call->is_waiting)
        return;
    TAILQ_REMOVE(&cases->waiting, call, link);
    map_remove(&cases->waiting_by_serial, key_of(call));
    call->is_waiting = false;
}

/* One that is still open gives up its place, and is decided as it ends. */
static void decide_first(struct cases *cases)
{
    struct held_call *call = TAILQ_FIRST(&cases->waiting);
    waiting_remove(cases, call);
    if (call->ended)
        call_decide(cases, call);
}

static bool is_ripe(const struct cases *cases, struct held_call *call)
{
    if (has_passed(cases, RIVAL_WAIT_NS, call->began_ns))
        return true;
    if (!call->ended)
        return call_is_subscription(call);
    for (; call->candidates_done < call->candidate_count; call->candidates_done++) {
        enum turn_phase phase = call->candidates[call->candidates_done]->phase;
        if (phase == TURN_OPEN ||
            (phase == TURN_WORKING && !has_passed(cases, WORKING_WAIT_NS, call->began_ns)))
            return false;
    }
    return true;
}

void waiting_decide_ripe(struct cases *cases)
{
    while (!TAILQ_EMPTY(&cases->waiting) && is_ripe(cases, TAILQ_FIRST(&cases->waiting)))
        decide_first(cases);
}

void waiting_decide_through(struct cases *cases, const struct held_call *call)
{
    while (call->is_waiting)
        decide_first(cases);
}
