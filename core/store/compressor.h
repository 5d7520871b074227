/* Makes zstd frames of records. How hard it tries depends on the text alone, so its output can be reproduced.
 */
#pragma once

#include "core/base/buffer.h"

struct compressor;

struct compressor *compressor_new(void);
/*
 * Optional: shows it the frame's text each time that has grown by a record. Most of the work is then done
 * while the record is in the cache, and is spread evenly.
 */
void compressor_follow(struct compressor *c, struct slice text);
/* How long the text that it has followed should grow: beyond this, a frame gains too little. */
size_t compressor_frame_bytes(const struct compressor *c);
/* Appends one frame, with its size and checksum, and is ready for any text again, even the same. */
void compress_frame(struct compressor *c, struct buffer *out, struct slice text);
/* Takes NULL. */
void compressor_free(struct compressor *c);
