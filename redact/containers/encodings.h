/* The ways in which one text is written inside another. */
#pragma once

#include "core/base/buffer.h"

/* What ENCODING_PATTERN writes after a backslash. */
#define PATTERN_PUNCTUATION ".+-_@()"

enum encoding {
    ENCODING_NONE,
    ENCODING_JSON,
    ENCODING_PERCENT,
    ENCODING_FORM,
    ENCODING_PERCENT_LATIN1,
    ENCODING_FORM_LATIN1,
    ENCODING_MARKUP,
    ENCODING_CSV,
    ENCODING_PATTERN,
    ENCODING_COUNT
};

/* Borrows `raw` if nothing in it is escaped. What only looks like an escape stays. */
struct slice encoding_decode(struct arena *arena, enum encoding encoding, struct slice raw);
bool encoding_has_escape(enum encoding encoding, struct slice raw);
/* The Latin-1 twin of ENCODING_PERCENT or ENCODING_FORM if the escapes in `raw` are not UTF-8; else the same.
 */
enum encoding encoding_in_charset(enum encoding encoding, struct slice raw);
/* The length of the character reference that starts `raw`, or 0. */
size_t read_entity(struct slice raw, uint32_t *code_point);
/* Writes `text` to stand where `replaced` stood, escaping the way that did. */
void encoding_write(struct buffer *out, enum encoding encoding, struct slice text, struct slice replaced);

/* Turns rising offsets in the decoded text into offsets in the raw one. */
struct offset_map {
    enum encoding encoding;
    struct slice raw;
    size_t raw_at, decoded_at;
};

size_t raw_offset(struct offset_map *map, size_t decoded_offset);
