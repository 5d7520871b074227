/* What the monitor hears of a replay: counters, verdicts and notices. Private to cli/replaying.c. */
#pragma once

#include "cli/replaying.h"

/* Once the output is open, and before the agents start. */
void replaying_monitor_start(struct replaying *r);
/* As often as is convenient. */
void replaying_monitor_tick(struct replaying *r);
/* For each result that has been stored. */
void replaying_monitor_case(struct replaying *r, const struct agent_case *played);
/* Sends the last notices, and adds their account to the run. */
MUST_CHECK bool replaying_monitor_finish(struct replaying *r, struct error *err);
