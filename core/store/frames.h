/*
 * The text in a file of zstd frames. A frame with a link is checked before any of its text is given out.
 * Frames without, as the zstd program writes them, may be of any size and are streamed.
 */
#pragma once

#include "core/store/findings.h"
#include "core/store/input.h"
#include "core/store/signature.h"

#include <zstd.h>

/* The caller fills the first group of fields, and zeroes the others. */
struct frames {
    const char *name;
    struct input *in;
    struct findings *findings;
    bool live;          /* a writer has the file, so an end without a seal is no damage */
    extent_list wanted; /* if there are any, only these are read, and the chain between them is not */

    uint64_t fixture; /* changes wherever the last header stops applying */
    bool vouched;     /* a link vouches for the latest text */

    ZSTD_DCtx *decompressor;
    bool decompressing;
    uint64_t frame_offset;
    struct link last_link;
    bool chained; /* between a fixture's first link and its seal */
    bool lost;    /* damage has been noted, and no sound frame has come since */
    size_t wanted_read, bad_frames;
    bool given_up;

    struct digest so_far; /* of this fixture */
    uint64_t damage_before_fixture;
    bool is_signed; /* then nothing may follow but the rest of the tail, up to this seal */
    struct signature signature;
    struct link signed_seal;
};

enum text_event {
    TEXT_MORE,  /* some may have been appended */
    TEXT_BREAK, /* some was lost here, so an unfinished line will not be finished */
    TEXT_END,
};

enum text_event frames_read(struct frames *f, struct buffer *text);
bool starts_like_frame(struct slice bytes);
void frames_close(struct frames *f);
