/* Those who share a stream's cases under one name: the consumers that stand for them on the server. */
#pragma once

#include "core/store/nats/bookmark.h"

struct consumer {
    const char *name;
    struct slice subject;
    struct slice scope; /* of its receipts' ids */
    int64_t ack_wait_ns;
};

/* A consumer follows one subject, so a group has two. */
struct group {
    struct client *client;
    struct consumer cases, accounts;
    int64_t made_ns; /* of the stream that the last audit saw */
};

/* Checks the name. `ack_wait_ns` is as in `struct feed_terms`. Borrows the client. */
MUST_CHECK bool group_init(struct group *g, struct arena *arena, struct client *client, const char *name,
                           int64_t ack_wait_ns, struct error *err);
/* Makes what is missing, so that takers may start before the first writer. */
MUST_CHECK bool group_join(struct group *g, struct error *err);
/* CONSUMER.INFO. That it is gone is a failure that may pass: the next group_join() makes it again. */
MUST_CHECK bool group_ask(struct group *g, struct arena *arena, const struct consumer *about,
                          struct api_result *info, struct error *err);

struct group_audit {
    uint64_t removed_unread, removed_earlier; /* messages; the second before the group was made */
    bool is_replaced;                         /* the stream is not the one that we knew */
    struct bookmark was, next;
    int64_t made_ns;
};

/* Finds what the stream has lost since the group last said so. */
MUST_CHECK bool group_audit(struct group *g, struct group_audit *audit, struct error *err);
/* Once what an audit found is safely said: no later one, by anyone, finds it again. */
MUST_CHECK bool group_move_on(struct group *g, const struct group_audit *audit, struct error *err);
