/* Where each case that `copy` has set aside lies, and which of them make one conversation. */
#pragma once

#include "core/store/spool.h"

/* Joining stops here, and the remaining parts make another case. */
enum { MAX_JOINED_BYTES = 128 * 1024 * 1024 };

/* Hashes stand for the names, so that millions of cases fit. */
struct part_name {
    uint64_t conversation; /* of the key and the id; 0 if the id may be anyone's */
    uint64_t joins;        /* of the scope too, for surrogates agree only under one; 0 if it joins nothing */
};

struct part {
    struct part_name name;
    struct spool_ticket ticket;
    uint32_t next; /* the index of the next part of its case, or 0 */
    bool follows, erased;
};

/* In the order in which they were read. Starts zeroed. */
struct parts {
    struct part *items;
    size_t count, capacity;
};

struct part_name part_name_of(const struct agent_case *c);
/* Fails if there are too many to number. */
struct part *parts_add(struct parts *parts, struct part_name name, struct error *err);
/*
 * After the last: chains the parts of each case, and erases all of a conversation of which any is erased.
 * Returns how often one was too large for one case.
 */
uint64_t parts_chain(struct parts *parts);
void parts_free(struct parts *parts);
