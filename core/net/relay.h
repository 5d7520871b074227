/* Sends a dialogue's request to a real server, and its answer back as it comes. Private to core/net/. */
#pragma once

#include "core/net/net.h"
#include "core/net/session.h"

/* Sets `d->relay`, until the plan's on_done() has been called. */
void relay_start(struct dialogue *d, const struct relay_plan *plan);
/* The dialogue is over: on_done() is called now, with what had come. */
void relay_cancel(struct relay *relay);
