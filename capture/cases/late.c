/* A case that is stored early misses any call still to come. It is doubted if the agent makes such calls. */
#include "capture/cases/held.h"

static uint64_t key_of_trace(const uint8_t id[TRACE_ID_BYTES])
{
    return hash_on(0, slice_at(id, TRACE_ID_BYTES));
}

bool call_is_late(const struct cases *cases, const struct held_call *call, const uint8_t id[TRACE_ID_BYTES])
{
    if (call->unknown_trace)
        return departures_have(&cases->departures, key_of_trace(id), cases->now_ns);
    return call->lead == LEAD_TRACE && call->candidate_count && call->candidates[0]->phase > TURN_WORKING;
}

void doubt_if_calls_may_follow(struct cases *cases, struct held_case *held)
{
    EACH (turn, held->turns) {
        const struct trace *trace = (*turn)->trace;
        /* So the habit shows even if no case stays long enough to get its late call. */
        if (trace)
            departures_add(&cases->departures, key_of_trace(trace->id), cases->now_ns);
        (*turn)->has_uncertain_call |= (trace && cases->calls_late) ||
                                       ((*turn)->phase == TURN_IN_AFTERMATH && cases->writes_under_no_turn);
    }
}
