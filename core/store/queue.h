/*
 * Redacted cases waiting on disk, between one producer thread and one consumer thread. They are compressed,
 * in files with no name, so nothing outlives the process; the space is given back as they are taken.
 * While the disk refuses them, up to 16 MiB wait in memory.
 */
#pragma once

#include "core/base/error.h"
#include "core/case/case.h"

enum queue_result {
    QUEUE_DONE,
    QUEUE_FULL,   /* push: the case would pass the limit, and was not queued */
    QUEUE_EMPTY,  /* pop: none came in time */
    QUEUE_CLOSED, /* push: closed; pop: closed, and every case has been taken */
    QUEUE_FAILED, /* that one case is lost, `err` says why, and the queue goes on */
};

struct case_queue;

/* Fails if files cannot be made in `folder`. They never hold more than `max_bytes` together. */
struct case_queue *queue_new(const char *folder, uint64_t max_bytes, struct error *err);
/* Borrows the case, which must be redacted. Never waits for the consumer. */
MUST_CHECK enum queue_result queue_push(struct case_queue *q, const struct agent_case *c, struct error *err);
/* Gives the oldest case, which the caller frees. */
MUST_CHECK enum queue_result queue_pop(struct case_queue *q, int64_t timeout_ns, struct agent_case **c,
                                       struct error *err);
/* These three work from any thread. Closing wakes the consumer, which can still take what is queued. */
void queue_close(struct case_queue *q);
uint64_t queue_length(struct case_queue *q);
uint64_t queue_bytes(struct case_queue *q);
/* Once both threads are done with it. Takes NULL. */
void queue_free(struct case_queue *q);
