/* Whom an agent means when its base URL is the sink's own address. */
#pragma once

#include "sink/sink.h"

/*
 * If `request` was sent to the sink's `port` under a name that is neither recorded nor configured, gives it
 * the host that it is for. That borrows from `world` or `recorded`.
 */
void address_to_known_host(const struct world *world, const struct agent_case *recorded, uint16_t port,
                           struct message *request);
