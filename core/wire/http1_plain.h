/*
 * Nearly every head and chunk comes whole and in its plainest form, and can be read in one pass. These read
 * only that form, and never refuse anything: whatever they pass up is for llhttp to judge.
 */
#pragma once

#include "core/wire/message.h"

struct framing {
    enum { FRAMING_UNSTATED, FRAMING_LENGTH, FRAMING_CHUNKS } kind;
    uint64_t length;
};

/*
 * Copies the fields that follow a start line into `arena`. Returns their length with the blank line, or 0,
 * and then leaves `arena` and `fields` as they were.
 */
size_t plain_fields_read(struct arena *arena, struct slice bytes, header_list *fields,
                         struct framing *framing);
/* Returns the length of the chunk that starts `bytes`, or 0. `*data` is empty for the one that ends a body.
 */
size_t plain_chunk_read(struct slice bytes, struct slice *data);
