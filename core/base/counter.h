/* Nothing is dropped without a name. Each stage lists its counters once; the summary and the fixture walk
 * them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct counter {
    const char *name;    /* stable, since scripts read it: "tcp_gap" */
    const char *meaning; /* reads on from the number: "bytes never reached the capture" */
    const char *fix;     /* what to do about a loss; NULL for a plain tally */
    uint64_t value;
};

/* A view of one stage's counters. The stage owns them. */
struct counters {
    const struct counter *items;
    size_t count;
};
