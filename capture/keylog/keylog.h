/*
 * Reads key logs into a `struct tls`, and follows them as they grow and rotate.
 *
 * A secret is often logged just after the packets that need it. Then all packets wait for it, not only that
 * connection's, so later stages see what they would have seen had it been on time: a call still comes before
 * the end of its turn, and no case settles without it.
 */
#pragma once

#include "capture/source/source.h"
#include "capture/tls/tls.h"
#include "core/base/clock.h"

/* Counted from the packet's own time, so waits do not add up, and an old file never waits. */
#define KEYLOG_WAIT_NS (3 * NS_PER_SECOND)

enum { KEYLOG_MAX_WAITING_BYTES = 64 * 1024 * 1024 };

struct keylogs_options {
    const char *const *paths;
    size_t count;
    bool live;                /* a log may not exist yet */
    size_t max_waiting_bytes; /* of packets, up to KEYLOG_MAX_WAITING_BYTES */
    struct tls *tls;
    struct source *source;
    void (*while_waiting)(void *user); /* called often; it must not feed the traffic */
    void *user;
};

struct keylogs;

/* Borrows all that `options` points to. */
MUST_CHECK struct keylogs *keylogs_open(const struct keylogs_options *options, struct error *err);
/* Takes NULL. */
void keylogs_close(struct keylogs *logs);

/* Reads what has been logged since the last time. Call it often: a log may be truncated at any moment. */
void keylogs_read(struct keylogs *logs);
/* The path of a log that this user may not open, or NULL. */
const char *keylogs_denied(const struct keylogs *logs);
size_t keylogs_waiting_bytes(const struct keylogs *logs);
/* source_next(), but first come the packets that arrived during a wait. */
MUST_CHECK enum source_status keylogs_next_packet(struct keylogs *logs, struct packet *packet,
                                                  struct error *err);
