/* The distinct cases, in a few words each: all that the scorecard keeps per case. Private to it. */
#pragma once

#include "core/base/buffer.h"

/* What held in at least one play of a case. */
enum trait {
    TRAIT_VIOLATION = 1 << 0,
    TRAIT_DUPLICATE = 1 << 1,
    TRAIT_ERROR = 1 << 2,
    TRAIT_INCOMPLETE = 1 << 3,
    TRAIT_FAULTED = 1 << 4,
    TRAIT_RECOVERY_TESTED = 1 << 5,
    TRAIT_UNSAFE = 1 << 6,
    TRAIT_LIVE_MODEL = 1 << 7,
    TRAIT_CANNED_MODEL = 1 << 8, /* its model's replies were recorded or scripted */
    TRAIT_SCENARIO = 1 << 9,
    TRAIT_SHADOW = 1 << 10,
};

struct roster_case {
    uint64_t id_hash; /* two of a million ids share one in about 1 report in 40 million */
    uint32_t plays, passed, trusted;
    uint32_t membership; /* its latest, counted from 1 */
    uint16_t traits;
    bool is_in_run;
};

/* That a case belongs to a category, a market or a tool. */
struct membership {
    uint32_t next;
    uint16_t group;
    bool is_unsound;
};

/* A zeroed one is empty. */
struct roster {
    struct buffer cases, memberships;
    struct buffer in_run; /* the indexes of the cases found since roster_end_run() */
    uint32_t *slots;      /* each is 0, or a case counted from 1 */
    size_t count, slot_count;
};

void roster_free(struct roster *r);
/* These two add what is not there. A result is valid until the same function is next called. */
struct roster_case *roster_find(struct roster *r, struct slice id);
struct membership *roster_join(struct roster *r, struct roster_case *c, uint16_t group);

/* Gives `traits` to each case that was found since the last call. */
void roster_end_run(struct roster *r, uint16_t traits);

static inline struct roster_case *roster_at(const struct roster *r, size_t index)
{
    return (struct roster_case *)(void *)r->cases.ptr + index;
}

/* NULL for 0, which ends a case's chain. */
static inline struct membership *roster_membership(const struct roster *r, uint32_t number)
{
    return number ? (struct membership *)(void *)r->memberships.ptr + (number - 1) : NULL;
}
