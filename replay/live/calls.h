/* The live model calls of one case. Private to replay/. */
#pragma once

#include "core/net/net.h"
#include "replay/live/live.h"
#include "replay/shift.h"

struct live_calls {
    struct live *live; /* NULL while replies come from the recording */
    const struct agent_case *recorded;
    struct agent_case *candidate;
    struct shift *shift;
    struct sink *sink;
    size_t in_flight;
    int64_t returned_ns; /* monotonic: when the last one did */
};

/*
 * False if the request is not for a live model. Otherwise it is added to the candidate's last turn, whose
 * arena must come to hold it, and `plan` says what becomes of it.
 */
bool live_decide(struct live_calls *calls, struct message *request, struct relay_plan *plan);
/* Once no call is in flight: casts a doubt if one failed for good. */
void live_conclude(struct live_calls *calls);
