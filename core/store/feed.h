/*
 * The cases of a NATS stream, shared among all who take them under one name. Each is offered again until it
 * is acknowledged, but to no one else while its taker lives, however long that takes. Belongs to one thread.
 */
#pragma once

#include "core/base/counter.h"
#include "core/base/error.h"
#include "core/case/case.h"

enum feed_result {
    FEED_CASE,
    FEED_IDLE,    /* none came in time, or the server is away; others may still hold some */
    FEED_DRAINED, /* every case has been acknowledged, by us or by another */
    FEED_SKIPPED, /* one message is unreadable or was given up, and counted; `err` says why. The feed goes on
                   */
    FEED_FAILED,
};

struct feed;
struct receipt;

/* Whether it is a nats:// URL. Even a build without NATS knows one, and then refuses it by name. */
bool is_stream_url(const char *path);

/* `group` names those who share the cases. Every group gets them all. */
struct feed *feed_open(const char *url, const char *group, struct error *err);
/* With FEED_CASE, the caller frees the case, and gives the receipt back through one of the two below. */
MUST_CHECK enum feed_result feed_next(struct feed *feed, int64_t timeout_ns, struct agent_case **c,
                                      struct receipt **receipt, struct error *err);
/* What was made of the case is safely stored. If the server is away, it is told when it is back. */
void feed_acknowledge(struct feed *feed, struct receipt *receipt);
/* Lets another take the case at once. */
void feed_release(struct feed *feed, struct receipt *receipt);
/* The same for each delivery of one message, and different for any other message, stream or group. */
struct slice receipt_id(const struct receipt *receipt);

struct counters feed_counters(struct feed *feed);
/* Releases the receipts still out. Takes NULL. */
void feed_close(struct feed *feed);
