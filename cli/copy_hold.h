/* The parts of conversations that are not yet quiet: on disk, and within bounds. */
#pragma once

#include "cli/copy_parts.h"
#include "core/base/map.h"
#include "core/store/feed.h"

#include <sys/queue.h>

enum { MAX_HELD_PARTS = 50 * 1000 };

struct held_part {
    struct receipt *receipt;
    struct shelf *shelf;
    struct spool_ticket ticket;
};

struct held_conversation {
    TAILQ_ENTRY(held_conversation) by_first, by_last;
    struct part_name name;
    int64_t last_ns; /* when its last part came */
    size_t json_bytes, count;
    struct held_part *parts;
};

struct hold {
    const char *folder;
    uint64_t max_bytes, bytes; /* on disk */
    size_t parts;
    struct shelf *shelf; /* the file that is being filled */
    struct map by_name;
    TAILQ_HEAD(, held_conversation) by_first, by_last; /* oldest first */
};

/* `h` must not move afterwards. Fails if no file can be made in `folder`. Needs hold_close() even then. */
MUST_CHECK bool hold_open(struct hold *h, const char *folder, uint64_t max_bytes, struct error *err);
/* Borrows the case, which is redacted. */
struct held_conversation *hold_add(struct hold *h, struct part_name name, const struct agent_case *c,
                                   struct receipt *receipt, int64_t now_ns, struct error *err);
/* If so, letting go of the first in `by_first` makes room soonest. */
bool hold_is_overfull(const struct hold *h);
/* Its parts as one case, which the caller frees. */
struct agent_case *hold_read(const struct held_conversation *held, uint64_t *repeated, struct error *err);
/* The receipts are the caller's to give back. */
void hold_remove(struct hold *h, struct held_conversation *held);
void hold_close(struct hold *h);
