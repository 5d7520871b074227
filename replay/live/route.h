/* Where a model call may go, and with which key. Private to replay/. */
#pragma once

#include "core/net/net.h"
#include "replay/live/live.h"

/* The settings for the host of `request`, with every field filled that can be. False if it is not live. */
bool route_find(const struct live_options *options, const struct agent_case *recorded,
                const struct message *request, struct arena *arena, struct live_host *route);
/* Fills all of `plan` but its callback. Only listed headers and query fields pass. */
void route_plan(const struct live_host *route, const struct message *request, struct arena *arena,
                struct relay_plan *plan);
bool route_url_is_valid(const char *url);

static inline bool host_is_priced(const struct live_host *host)
{
    return host->input_price > 0 || host->output_price > 0;
}
