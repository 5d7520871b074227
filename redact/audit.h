/*
 * The last look at a redacted text, for raw values that should be gone. It shares no code with the containers
 * and detectors on purpose, so that a mistake of theirs is not its mistake too.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/wire/message.h"

enum { AUDIT_FILTER_BITS = 1 << 15, AUDIT_RECENT_TEXTS = 4 };

/* A zeroed audit looks for nothing. */
struct audit {
    struct arena arena;
    struct map values; /* by their letters and digits */
    uint8_t openings[AUDIT_FILTER_BITS / 8];
    uint64_t fits[256]; /* by byte: the places in the first letters of values where it may stand */
    struct map clean;   /* the stretches already searched */
    struct slice recent[AUDIT_RECENT_TEXTS]; /* long texts found clean */
    size_t recent_count;
    struct buffer plain;
};

/*
 * A value that is `one_word` is not looked for across separators. Very short ones are not looked for at all.
 * Add every value before the first search.
 */
void audit_add(struct audit *a, struct slice value, bool one_word);
/* Stops looking for the values that stand in `text`, which is kept on purpose. */
void audit_allow(struct audit *a, struct slice text);
/* Whether a value stands in `text` as whole words, in any letter case, escaped or not. Borrows a clean text.
 */
bool audit_finds(struct audit *a, struct slice text);
/* The same for what a client would put together from a model's stream. */
bool audit_finds_in_stream(struct audit *a, const struct message *response);
void audit_free(struct audit *a);
