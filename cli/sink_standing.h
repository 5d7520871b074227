/*
 * Reads whose answers stand: asked again byte for byte, they get the same, and change nothing. Polls and load
 * tests are little else. A zeroed table is an empty one.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/wire/message.h"

struct standing_reads {
    struct map calls; /* by all that the request says */
    struct arena arena;
    struct buffer asked; /* the key of the request last looked up; empty if it can have none */
};

/* The index of the call that this request repeats, or NOT_FOUND. */
size_t standing_find(struct standing_reads *s, const struct message *request);
/* The request last looked up became the call at `index`, and its answer stands. */
void standing_add(struct standing_reads *s, size_t index);
void standing_forget(struct standing_reads *s);
void standing_free(struct standing_reads *s);
