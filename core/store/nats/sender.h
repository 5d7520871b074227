/* Empties the spool into the stream, from a thread of its own, so that its owner never waits for the network.
 */
#pragma once

#include "core/store/nats/outbox.h"

struct sender;

struct sender_status {
    struct outbox_tally spool;
    uint64_t sent_cases, duplicate_cases, replaced_streams;
    bool is_idle;    /* the server has everything */
    bool is_stuck;   /* the last attempt failed */
    bool is_refused; /* and this server has never let us in, so that waiting is of no use */
};

/* Waits for a first try of the server, though only briefly with `on_trouble`. Borrows the address. */
struct sender *sender_start(const struct stream_address *address, const struct store_target *target,
                            struct error *err);
/* Fills `why` if it is stuck. */
struct sender_status sender_status(struct sender *s, struct error *why);
const char *sender_spool_path(const struct sender *s);
/* Fails if the spool has no room. If it `may_wait`, that is only once the server has stopped taking any. */
MUST_CHECK bool sender_put(struct sender *s, struct outgoing message, bool may_wait, struct error *err);
/* Waits until it is idle, or an attempt fails, or that monotonic time comes. True if it is idle. */
MUST_CHECK bool sender_drain(struct sender *s, int64_t deadline_ns, struct error *err);
/* What has not been sent stays in the spool. Takes NULL. */
void sender_stop(struct sender *s);
