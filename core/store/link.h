/*
 * Each frame of a fixture is followed by a link: a skippable frame that vouches for it, and chains it to
 * the one before. A link checks out alone, so a reader can pick up the chain again after damage.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/store/digest.h"
#include "core/store/store.h"

enum {
    LINK_BYTES = 144,
    /* A frame is closed at the latest when its text passes this, so it holds at most one record more. */
    FRAME_TEXT_BYTES = 32 * 1024 * 1024,
    /* With room for text that does not compress. */
    MAX_FRAME_BYTES = (MAX_RECORD_BYTES + FRAME_TEXT_BYTES) / 128 * 129,
};

/* Its skippable-frame magic, its length and a tag: what to search for after damage. */
#define LINK_SIGNATURE S("\x5c\x2a\x4d\x18\x88\0\0\0USLK")

struct link {
    bool seals;         /* it ends the fixture, and its frame is the last part of the index */
    uint32_t frame_len; /* of the frame just before it */
    uint64_t offset;    /* of that frame, from the start of the fixture */
    uint64_t cases;     /* in the fixture so far */
    uint64_t origin;    /* the start of the first frame's hash: it tells which header applies */
    uint8_t frame_hash[HASH_BYTES];
    uint8_t previous[HASH_BYTES]; /* the last link's `hash`; zeros in the first */
    uint8_t hash[HASH_BYTES];     /* of all that precedes it in the link */
    bool redacted; /* as the header says, should that be lost. Each link takes it from the last */
};

/* Where the frame after `link` starts. A zeroed link stands before the first. */
static inline uint64_t link_end(const struct link *link)
{
    return link->frame_len ? link->offset + link->frame_len + LINK_BYTES : 0;
}

/* Appends a link to `piece`, which holds one frame, and returns it. */
struct link link_append(struct buffer *piece, const struct link *last, uint64_t cases, bool seals);
/* Whether `bytes` start with an undamaged link. */
MUST_CHECK bool link_parse(struct slice bytes, struct link *link);
bool link_vouches_for(const struct link *link, struct slice frame);
