/* The driver: sends one case's turns to the agent, and has the sink answer its calls. Private to replay/. */
#pragma once

#include "replay/agent.h"
#include "replay/live/calls.h"
#include "replay/scenario/scenario.h"
#include "replay/shift.h"
#include "replay/tenant/calls.h"
#include "replay/user/speaker.h"
#include "replay/webhooks/outbox.h"
#include "sink/sink.h"

struct play {
    struct agent *agent;
    const struct agent_case *recorded;
    struct agent_case *candidate;
    const struct scenario *scenario; /* never NULL */
    struct shift shift;
    struct sink *sink;
    alias_list aliases;
    struct live_calls live;
    struct tenant_calls tenants;
    struct outbox outbox;
    struct speaker speaker;
    size_t webhook_rounds, settled_rounds; /* in this turn: delivered, and since then followed by quiet */
    bool only_last_turn_is_live;
    size_t calls;
    int64_t last_call_ns;       /* monotonic; telemetry does not count */
    bool lingering, acted_late; /* after its last turn, with no reason to expect it */
    int64_t worked_ns,
        waiting_since_ns; /* for the budget on time: the waits that are over, and this one or 0 */
    bool needs_restart;
    size_t waits_imposed;       /* by faults */
    int64_t backs_off_until_ns; /* monotonic: as a Retry-After asked */
};

/* Makes the candidate's case. `play` must not move afterwards. A speaker's turns are added to `recorded`. */
void play_init(struct play *play, struct agent *agent, struct agent_case *recorded,
               const struct scenario *scenario);
/* Plays until the last turn or the first that fails, then waits for `linger_ns` of quiet. */
void play_turns(struct play *play, int64_t linger_ns);

/* A turn as it is sent: `headers` replace those of their names. */
struct message *with_headers(struct arena *arena, const struct message *request, header_list headers);

/* What the agent does meanwhile. */
const struct message *play_call(struct play *play, struct message *request, struct arena *arena);
bool play_relays(struct play *play, struct message *request, struct arena *arena, struct relay_plan *plan);
void play_violation(struct play *play, struct slice address, const char *what);
/* A socket or stream of its own has carried more. Takes the memory. */
void play_more(struct play *play, struct arena *arena);
