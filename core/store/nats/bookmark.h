/*
 * How far a group has read, so that it can tell what was removed before it got there. The server's own mark
 * will not do, since a purge moves it. Ours is kept in the description of one of the group's consumers.
 */
#pragma once

#include "core/store/nats/jetstream.h"

struct bookmark {
    uint64_t read;    /* every message up to this one is acknowledged, or known to be gone */
    uint64_t counted; /* of the later ones, so many are gone, and that has been said */
    bool is_set;      /* or else the group is new */
};

/* From the answer to CONSUMER.INFO. */
struct bookmark bookmark_of(struct api_result consumer);
/* Fit to stand in a JSON string. */
struct slice bookmark_text(struct arena *arena, struct bookmark mark);
/* Up to where this consumer needs no message, if the stream ended at `last` before it was asked. */
uint64_t bookmark_floor(struct api_result consumer, uint64_t last);
/* How many messages after `sequence` are gone, from the answer to STREAM.INFO with "deleted_details". */
uint64_t bookmark_removed_after(struct api_result stream, uint64_t sequence);
