/*
 * Finds the repeats in a frame's text, for zstd to encode. Agent traffic is nearly all long copies of what
 * came before, and zstd's own levels are either slow on that or cut each copy into pieces. This one indexes
 * only text that is new, and lets a repeat grow backwards over those before it, so that the pieces join up.
 */
#pragma once

#include "core/base/buffer.h"

#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_Sequence: compressor.c says why that is safe */
#include <zstd.h>

enum { REPEATS_WINDOW_LOG = 26 };

/* Starts zeroed. */
struct repeats {
    struct arena arena;
    LIST(ZSTD_Sequence) found; /* each is some new text and a repeat; what follows the last is new too */
    struct repeat_bucket *buckets;
    uint32_t covered, searched; /* how much of the text `found` describes, and how much was looked at */
    uint32_t recent[3];         /* the last distances, which cost zstd next to nothing */
    size_t effort;
};

/*
 * Goes on through `text`, which has only grown since the last call. False, until a reset, once the text is
 * too long or has too much that is new: zstd's own search is the better buy then.
 */
MUST_CHECK bool repeats_search(struct repeats *r, struct slice text);
/* For another text. */
void repeats_reset(struct repeats *r);
void repeats_free(struct repeats *r);
