/* How often things happened, against how often they should have. Private to replay/expect/. */
#pragma once

#include "core/base/settings.h"

struct times {
    uint64_t least, most; /* `most` is UINT64_MAX for no limit */
};

#define ONCE ((struct times){1, 1})

/* "2", "1..3", "any" or {at_least: 1, at_most: 3}. Leaves `times` alone if `node` is NULL. */
MUST_CHECK bool times_read(const struct settings *s, const struct yaml *node, struct times *times,
                           struct error *err);
/* "once", "at most twice", "1 to 3 times". */
struct slice times_text(struct arena *arena, struct times times);
struct slice how_many_times(struct arena *arena, uint64_t count);

static inline bool times_allow(struct times times, uint64_t count)
{
    return count >= times.least && count <= times.most;
}

/* One entry of a list of expectations, and its share of the things. */
struct claim {
    struct times times;
    size_t detail; /* how many conditions it sets */
    bool *fits;    /* for each thing */
    uint64_t count;
};

/*
 * Shares things out, so that none meets two claims, and returns each one's claim or NOT_FOUND. A claim that
 * needs none is a cap: it counts all that fit it, whoever else does.
 */
size_t *tally(struct arena *arena, struct claim *claims, size_t claim_count, size_t things);
