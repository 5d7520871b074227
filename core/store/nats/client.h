/*
 * One connection to a server: all that touches the NATS library. It belongs to one thread at a time, and
 * never reconnects unasked. In an error, `machine` says that trying again may help; without it, we were
 * refused.
 */
#pragma once

#include "core/store/nats/address.h"

#include <stdatomic.h>

#define HEADER_ID "Nats-Msg-Id"
#define HEADER_PREVIOUS "Understudy-Previous"

/* Zeroed but for its first fields, it is a closed one. */
struct client {
    const struct stream_address *address;
    const atomic_bool *is_cancelled; /* ends any wait, if it is not NULL */
    struct session *session;         /* NULL while it is closed */
};

struct request {
    const char *subject;
    struct slice data;
    const char *id;    /* with it, this is a message for the address's stream */
    uint64_t previous; /* the sequence number of the part before, or 0 */
    int64_t extra_wait_ns;
};

enum { STATUS_NO_MESSAGES = 404, STATUS_EXPIRED = 408, STATUS_NO_RESPONDERS = 503 };

/* Valid until the connection is next used. */
struct answer {
    int status; /* 0 for an ordinary message */
    struct slice data, reply_to, id, previous;
};

/* False in a build without NATS. */
MUST_CHECK bool client_is_possible(const struct stream_address *address, struct error *err);
/* Does nothing if it is open. */
MUST_CHECK bool client_open(struct client *c, struct error *err);
void client_close(struct client *c);
/* Whether it is open, as far as is known without asking the server. */
bool client_is_open(const struct client *c);
/* Of an open connection. */
size_t client_max_payload(const struct client *c);
/* Opens it if need be. A failure closes it, so that a late answer is never taken for the next. */
MUST_CHECK bool client_ask(struct client *c, struct request request, struct answer *answer,
                           struct error *err);

/* On an open connection, sends what needs no answer. A failure shows when it is next asked something. */
void client_tell(struct client *c, const char *subject, struct slice data);

/* Makes `err` one that may pass, and returns false. */
static inline bool fail_for_now(struct error *err)
{
    err->machine = true;
    return false;
}
