/* Plays cases into the sandboxed candidate, one at a time, and judges what it does. */
#pragma once

#include "core/base/counter.h"
#include "core/base/key.h"
#include "core/case/case.h"
#include "replay/sandbox/sandbox.h"

struct replay_options {
    struct sandbox_options sandbox;
    uint16_t port; /* on which the agent listens */
    const struct key *key;
    const struct rules *rules; /* users' own for redaction, or NULL */
    header_list headers;       /* set on every turn as it is sent, and never stored */
    int64_t start_timeout_ns;  /* for the agent to listen */
    int64_t turn_timeout_ns;
    int64_t quiet_ns;  /* without a call, before work that goes on after a response counts as over */
    int64_t linger_ns; /* the same at the end of each case, where no such work is expected */
    bool keeps_timing; /* of the events and messages in recorded streams */
    /* Called at least ten times a second during any wait. False abandons the case. */
    bool (*on_wait)(void *user);
    void *user;
};

struct replayer; /* belongs to one thread */

/* Starts the agent and waits until it listens. Borrows all that `options` points to. */
struct replayer *replayer_new(const struct replay_options *options, struct error *err);
/* Takes NULL. */
void replayer_free(struct replayer *r);

/* False for a case that only holds calls which belong to no turn. */
bool case_is_replayable(const struct agent_case *c);

/*
 * Takes `recorded`, and returns the candidate's case with its verdict, redacted if `recorded` was. An agent
 * that crashes or hangs costs this case and is started again for the next. `is_last` says that no case is
 * waiting, so there is time to wait for late calls in full. NULL if the agent cannot be started again, or
 * on_wait() gave up.
 */
struct agent_case *replay_case(struct replayer *r, struct agent_case *recorded, bool is_last,
                               struct error *err);
/* Serves the agent for a while, between cases. */
void replayer_idle(struct replayer *r, int64_t duration_ns);

struct counters replayer_counters(const struct replayer *r);
/* The first few distinct calls made while no case was playing, redacted: "write POST shop.test/webhooks". */
slice_list replayer_outside_calls(const struct replayer *r);
