/* Waiting on the agent within a case, and giving up on it. Private to replay/. */
#pragma once

#include "replay/play.h"

static inline int64_t later_of(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

bool is_runaway(const struct play *play);
/* By a budget. No wait goes on then, and to break down is no error. */
bool is_stopped(const struct play *play);
/* A call that comes in a wait for quiet shows that the agent was at work all along. */
void check_time_at_call(const struct play *play, struct message *request);
struct fetch_options way_to_send(const struct agent *agent, const struct message *request);

/* Serves the agent for a moment. False if there is no use in waiting further. */
bool wait_until(struct play *play, int64_t deadline_ns);
/* False if the agent broke down meanwhile. */
bool wait_for_quiet(struct play *play, int64_t quiet_ns);
/* What a fault does to the answer to a call, or NULL. The wait that it imposes is noted. */
const struct mishap *excuse_mishap(struct play *play, const struct message *request);
/* Time spent waiting for a live model, a tenant or a fault is not the agent's. */
int64_t held_up_until_ns(const struct play *play, int64_t since_ns);

/*
 * Each ends the case with an error, and the agent with it, and returns false. `what` is blamed only if
 * nothing graver has happened.
 */
bool break_down(struct play *play, const char *what);
bool lose_connection(struct play *play, const char *what);
bool time_out(struct play *play, const char *what);
