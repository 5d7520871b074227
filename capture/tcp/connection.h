/* Reassembles both directions of one TCP connection into a stream. */
#pragma once

#include "capture/packet/packet.h"
#include "capture/stream/stream.h"
#include "capture/tcp/backlog.h"

/* One direction. */
struct flow {
    bool started, ended;
    int64_t start, next; /* the positions of its first byte, and of the first not yet delivered */
    struct backlog backlog;
    int64_t acked;      /* the peer has received all before this */
    int64_t overdue;    /* what `acked` was when it passed `next`... */
    int64_t overdue_ns; /* ...and when that was */
};

/* The client's first data, to tell a copy from a new connection. A copy may be cut into other segments. */
struct opening {
    size_t len;
    uint64_t hash;
    char head[32];
};

/* Zero it, and set `context`. */
struct connection {
    struct stream_context context;
    struct stream *stream; /* from the first data until the close */
    struct flow flows[2];
    bool closed, reset;
    struct opening opening;
    int64_t delivered_ns, last_packet_ns, wake_ns;
    bool lasting; /* its stream asks to outlast TCP_IDLE_NS */
};

/* False if the segment is from a later connection between the same ports, or too far off to follow. */
bool connection_owns(const struct connection *c, enum side from, const struct segment *segment);
/* `now_ns` is the table's clock, here and below. */
void connection_take(struct connection *c, enum side from, const struct segment *segment, int64_t now_ns);
/* Whether bytes are missing or the stream waits, so that connection_tick() has work to do. */
bool connection_is_stalled(const struct connection *c);
void connection_tick(struct connection *c, int64_t now_ns);
/* Delivers all that it holds, with gaps, and ends the stream. */
void connection_close(struct connection *c);
size_t connection_held_bytes(const struct connection *c);
/* Sends no events. */
void connection_release(struct connection *c);
