/* Follows TCP connections, and gives the bytes of each to a stream. */
#pragma once

#include "capture/packet/packet.h"
#include "capture/stream/stream.h"
#include "core/base/clock.h"

/* For bytes that the peer has acknowledged: they will not be sent again, but may be captured out of order. */
#define TCP_REORDERING_WAIT_NS NS_PER_SECOND
/* For bytes that it has not. */
#define TCP_RETRANSMISSION_WAIT_NS (60 * NS_PER_SECOND)
/* Longer than a client waits for a model that says nothing. */
#define TCP_IDLE_NS (NS_PER_SECOND * 15 * 60)
#define TCP_LASTING_IDLE_NS (NS_PER_SECOND * 24 * 60 * 60) /* for an open stream, HTTP/2 and TLS */
/* A closed connection is remembered, so that a late repeat is not read as a new exchange. */
#define TCP_LINGER_NS (60 * NS_PER_SECOND)

enum { TCP_MAX_BACKLOG_BYTES = 16 * 1024 * 1024 };

struct tcp_limits {
    size_t connections;
    size_t held_bytes; /* in the connections, their backlogs and their unfinished exchanges */
};

struct tcp;

/* Borrows `output`. */
struct tcp *tcp_new(struct stream_output *output, struct tcp_limits limits);
/* For a live capture: see core/base/own.h. */
void tcp_skip_own(struct tcp *tcp);
/* Sends no events. */
void tcp_free(struct tcp *tcp);

/* Before the first segment. */
void tcp_limit_memory(struct tcp *tcp, size_t held_bytes);
size_t tcp_held_bytes(const struct tcp *tcp);

void tcp_segment(struct tcp *tcp, const struct segment *segment);
void tcp_tick(struct tcp *tcp, int64_t now_ns);
/* Closes every connection. */
void tcp_finish(struct tcp *tcp);
