/* The ways in which one text is written inside another. */
#pragma once

#include "core/base/buffer.h"

enum encoding { ENCODING_NONE, ENCODING_JSON, ENCODING_PERCENT, ENCODING_FORM, ENCODING_COUNT };

/* Borrows `raw` if nothing in it is escaped. What only looks like an escape stays. */
struct slice encoding_decode(struct arena *arena, enum encoding encoding, struct slice raw);
/* Writes `text` to stand where `replaced` stood, escaping the way that did. */
void encoding_write(struct buffer *out, enum encoding encoding, struct slice text, struct slice replaced);

/* Turns rising offsets in the decoded text into offsets in the raw one. */
struct offset_map {
    enum encoding encoding;
    struct slice raw;
    size_t raw_at, decoded_at;
};

size_t raw_offset(struct offset_map *map, size_t decoded_offset);
