/*
 * The cases of a NATS stream, shared among all who take them under one name. Each is offered again until it
 * is acknowledged, but to no one else while its taker lives, however long that takes. Belongs to one thread.
 */
#pragma once

#include "core/base/counter.h"
#include "core/base/error.h"
#include "core/case/case.h"
#include "core/store/stream.h"

/* A case that was handed out this often, and never acknowledged, is given up. A release counts too. */
enum { FEED_MAX_DELIVERIES = 5 };

enum feed_result {
    FEED_CASE,
    FEED_ACCOUNT, /* no case, but a receipt all the same: see feed_account() */
    FEED_IDLE,    /* none came in time, or the server is away; others may still hold some */
    FEED_DRAINED, /* every case has been acknowledged, by us or by another */
    FEED_SKIPPED, /* one message is unreadable or was given up, and counted; `err` says why. The feed goes on
                   */
    FEED_LOSS, /* messages were removed unread; `err` says so. Store feed_account() durably, or take no more
                */
    FEED_FAILED,
};

struct feed;
struct receipt;

struct feed_terms {
    const char *group;   /* names those who share the cases. Every group gets them all */
    int64_t ack_wait_ns; /* how long a silent taker keeps a case, if the group is new; 0 for the usual */
    bool gives_up;       /* after FEED_MAX_DELIVERIES */
};

/* Makes the stream if it is missing. */
struct feed *feed_open(const char *url, struct feed_terms terms, struct error *err);
/* Whether `path` leads to the same stream, under whatever name for its server. */
bool feed_comes_from(const struct feed *feed, const char *path);
/* The group's, whatever the terms said. */
int64_t feed_ack_wait_ns(const struct feed *feed);
/* With FEED_CASE, the caller frees the case, and keeps the receipt until it acknowledges it. */
MUST_CHECK enum feed_result feed_next(struct feed *feed, int64_t timeout_ns, struct agent_case **c,
                                      struct receipt **receipt, struct error *err);
/* What was made of the case is safely stored. If the server is away, it is told when it is back. */
void feed_acknowledge(struct feed *feed, struct receipt *receipt);
/* The same for each delivery of one message, and different for any other message, stream or group. */
struct slice receipt_id(const struct receipt *receipt);

/* After FEED_ACCOUNT or FEED_LOSS, its JSON; valid until the next. Its receipt_id() is the same in every
 * group. */
struct slice feed_account(const struct feed *feed);

struct feed_backlog {
    uint64_t waiting;        /* cases that nobody has taken yet */
    uint64_t held_by_others; /* taken, and not acknowledged, by one who may be dead */
};

/* First has the server hear of what was acknowledged. False if it is away. No account may be in hand. */
MUST_CHECK bool feed_backlog(struct feed *feed, struct feed_backlog *backlog);

/* A last look, which takes nothing. False too if the server is away, or has lost what no one has told of. */
bool feed_is_drained(struct feed *feed);

/* Why the last feed_next() could not reach the server, or NULL if it could. */
const struct error *feed_trouble(const struct feed *feed);
/* Whether a message was skipped or removed, which the group should have had. */
bool feed_has_missed_any(const struct feed *feed);
struct counters feed_counters(struct feed *feed);
/* Releases the receipts still out. Takes NULL. */
void feed_close(struct feed *feed);
