/* Segments that came too early, lowest position first. A zeroed backlog is an empty one. */
#pragma once

#include "core/base/slice.h"

/* A segment placed in its flow. Positions are sequence numbers that do not wrap. */
struct piece {
    int64_t position;
    struct slice bytes;
    size_t missing_len;
    uint32_t ack;
    uint8_t flags;
    int64_t time_ns;
    int64_t held_ns; /* by the table's clock, which never runs backwards */
};

struct backlog {
    struct piece *heap;
    size_t count, capacity;
    size_t held_bytes;
};

/* Copies the piece and its bytes. */
void backlog_add(struct backlog *backlog, const struct piece *piece);
/* NULL if there is none. Valid until the backlog changes. */
const struct piece *backlog_first(const struct backlog *backlog);
void backlog_drop_first(struct backlog *backlog);
void backlog_free(struct backlog *backlog);
