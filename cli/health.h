/* What needs an operator just now. Safe on any thread. Times are monotonic. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

enum { STUCK_SECONDS = 30 };

/* NULL ends the trouble of this name. */
void health_set_trouble(const char *name, const struct error *trouble);
/* A time of 0 ends the watch on this loop. */
void health_set_beat(const char *name, int64_t now_ns);
/* Appends a line for each thing that is wrong, and returns whether there is none. */
bool health_check(struct buffer *reasons, int64_t now_ns);
/* Once no other thread uses it. */
void health_clear(void);
