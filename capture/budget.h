/*
 * How --max-memory is shared out; docs/limits.md has the table. All is reckoned from the traffic and never
 * from what the process holds, so that one file always gives the same cases.
 */
#pragma once

#include "core/base/attributes.h"

#include <stdbool.h>
#include <stdint.h>

/* Below this the program and its writer would leave no room for traffic. */
enum { MIN_BUDGET_BYTES = 128 * 1024 * 1024 };

struct budget {
    size_t process_bytes;
    size_t ring_bytes; /* of a live capture; a mirror decodes and copies its requests in as much */
    /* Kept free for decoding, parsing, redacting and writing, which may also use what the pool has spare. */
    size_t work_bytes;
    size_t pool_bytes; /* for all that is held from one packet to the next */

    /* The most that each may take of the pool. */
    size_t cases_bytes;
    size_t arriving_bytes; /* connections, or the exchanges of a file or a mirror that wait their turn */
    size_t secrets_bytes, fragments_bytes;
    size_t waiting_bytes;      /* packets that wait for a secret */
    size_t conversation_bytes; /* past it, one is cut */
    /* A file can wait while conversations are stored, so none need be shed, unless the pool is only a token.
     */
    bool stores_early;

    size_t thread_work_bytes; /* what each thread may take for its work beside the others */
};

struct budget budget_of(uint64_t max_bytes, bool is_live, size_t threads);
