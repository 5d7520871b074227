/*
 * The protocols on one connection. A stream takes the bytes of both sides, in order; it may pass what it
 * unwraps to another stream, which is how protocols stack.
 */
#pragma once

#include "capture/exchange.h"
#include "capture/tally.h"
#include "capture/unread.h"

#include <limits.h>

enum side { CLIENT, SERVER };

/* What an open exchange takes beside its messages, here and where it waits to become a turn or a call. */
enum { OPEN_EXCHANGE_BYTES = 1536 };

static inline enum side other_side(enum side side)
{
    return side == CLIENT ? SERVER : CLIENT;
}

/* The first member of each protocol's own state. */
struct stream {
    const struct stream_ops *ops;
};

/* Bytes never come before those that their sender had already received. */
struct stream_ops {
    void (*feed)(struct stream *stream, enum side from, struct slice bytes, int64_t now_ns);
    /* `lost` bytes will never come. They were sent no later than `now_ns`. */
    void (*gap)(struct stream *stream, enum side from, uint64_t lost, int64_t now_ns);
    /* Once for each side. It is `orderly` if the sender closed it. */
    void (*end)(struct stream *stream, enum side from, bool orderly, int64_t now_ns);
    /* The time in the context's `wake_ns` has come. */
    void (*wake)(struct stream *stream, int64_t now_ns);
    size_t (*held_bytes)(const struct stream *stream);
    /* Sends no events. */
    void (*release)(struct stream *stream);
    /* Whether a new stream could take over from here and lose nothing. NULL for never. */
    bool (*is_at_rest)(const struct stream *stream);
};

static inline bool stream_is_at_rest(const struct stream *stream)
{
    return stream && stream->ops->is_at_rest && stream->ops->is_at_rest(stream);
}

struct port_set {
    uint8_t bits[(UINT16_MAX + 1) / CHAR_BIT];
};

static inline void port_set_add(struct port_set *set, uint16_t port)
{
    set->bits[port / CHAR_BIT] |= (uint8_t)(1U << port % CHAR_BIT);
}

static inline bool port_set_has(const struct port_set *set, uint16_t port)
{
    return set->bits[port / CHAR_BIT] & 1U << port % CHAR_BIT;
}

/* Where all streams report. */
struct stream_output {
    const struct exchange_events *events;
    void *user;
    struct tally *tally;
    struct tls *tls;
    struct unread unread;
    bool is_shedding; /* the connection that now ends is being given up */
    struct port_set http_ports, tls_ports;
};

/* What a stream is told of its connection. */
struct stream_context {
    struct stream_output *output;
    struct endpoint ends[2]; /* by side */
    int64_t opened_ns;
    int64_t *wake_ns;         /* set it to be woken then; 0 for never */
    bool *lasting;            /* set it to outlast a long silence; may be NULL */
    unsigned depth;           /* how many protocols lie under this one */
    bool secure;              /* one of them is TLS */
    struct slice server_name; /* as the nearest of them gave it, or empty; that stream owns the text */
};

/* A stream that tells the protocol by its first bytes. If they show that the sides are swapped, it copes. */
struct stream *stream_sniff(const struct stream_context *context);
