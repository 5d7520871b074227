/*
 * AWS's binary event streams. A frame is its length, the length of its headers, a CRC-32 of those two, the
 * headers, the payload, and a CRC-32 of all before it.
 */
#pragma once

#include "core/base/buffer.h"

struct eventstream_frame {
    struct slice whole, headers, payload;
};

/* Takes one frame off `rest`. False, and takes nothing, if there is none or it is cut off or damaged. */
bool eventstream_next(struct slice *rest, struct eventstream_frame *frame);
/* Whether `rest` is the start of a frame, and sound as far as can be told. */
bool eventstream_is_cut_off(struct slice rest);
/* Takes one header off `rest`. False, and takes nothing, unless it is whole and its value is a string. */
bool eventstream_next_header(struct slice *rest, struct slice *name, struct slice *value);
void eventstream_write(struct buffer *out, struct slice headers, struct slice payload);
