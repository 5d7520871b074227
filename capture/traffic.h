/* Turns packets into exchanges. It does no I/O, reads no clock, and belongs to one thread at a time. */
#pragma once

#include "capture/budget.h"
#include "capture/exchange.h"
#include "capture/packet/packet.h"
#include "capture/unread.h"
#include "core/base/counter.h"

struct traffic;

/* Borrows `events`. */
struct traffic *traffic_new(const struct exchange_events *events, void *user);
/* Call traffic_finish() first, or open exchanges are dropped with no event. */
void traffic_free(struct traffic *traffic);

/* Before the first packet. */
void traffic_keep_within(struct traffic *traffic, const struct budget *budget);
size_t traffic_held_bytes(const struct traffic *traffic);

/* For a live capture, which sees this process's own connections too. */
void traffic_skip_own(struct traffic *traffic);
/* Borrows the packet for the call. Its time also serves as a tick. */
void traffic_packet(struct traffic *traffic, const struct packet *packet);
/* Lets time pass while no packet comes: gives up on missing bytes and on idle connections. */
void traffic_tick(struct traffic *traffic, int64_t now_ns);
/* No more packets will come: every open exchange ends. */
void traffic_finish(struct traffic *traffic);

/* Takes the secrets, and knows which connections had none. */
struct tls *traffic_tls(const struct traffic *traffic);

struct counters traffic_counters(const struct traffic *traffic);

/* Set its `is_agents` before the first packet. A connection is listed once it has ended. */
struct unread *traffic_unread(struct traffic *traffic);

enum port_use { PORT_HTTP, PORT_TLS };

/* Whether a server on `port` was seen to speak that protocol. */
bool traffic_port_carried(const struct traffic *traffic, uint16_t port, enum port_use use);
