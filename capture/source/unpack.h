/* Undoes the compression of a file, a piece at a time. Joined files (`cat a.gz b.gz`) read as one. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

enum { UNPACK_MAGIC_BYTES = 6 };

struct unpacker;

/* `*unpacker` is NULL if a file that starts so is not compressed. Fails on a format that is not read. */
MUST_CHECK bool unpacker_for(struct slice first_bytes, struct unpacker **unpacker, struct error *err);
/* Takes NULL. */
void unpacker_free(struct unpacker *u);

/* Consumes from `*packed`, and adds at most `room` bytes to `out`. Output may be due with no new input. */
MUST_CHECK bool unpack(struct unpacker *u, struct slice *packed, struct buffer *out, size_t room,
                       struct error *err);
/* For the end of the input: fails unless the compressed data may end here. */
MUST_CHECK bool unpacker_check_end(const struct unpacker *u, struct error *err);
