/* Shifts the agent's wall clock through libfaketime, which reads the shift from a file at every call. */
#pragma once

#include "replay/sandbox/channel.h"

/* The path of the library on this machine, or NULL. */
const char *fake_time_find(struct arena *arena, struct error *err);
/* Inside: makes the file, which is DOOR_CLOCK, and gives `agent` the variables. Does nothing unless ordered.
 */
MUST_CHECK bool fake_time_install(struct arena *arena, struct order *agent, int *door, struct error *err);
MUST_CHECK bool fake_time_shift(int door, int64_t seconds);
