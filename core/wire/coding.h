/* Content and transfer codings: gzip, deflate (wrapped or raw), br and zstd, alone or stacked. */
#pragma once

#include "core/base/buffer.h"
#include "core/wire/message.h"

enum { MAX_STACKED_CODINGS = 4, DECODING_STEP_BYTES = 256 * 1024 };

enum coding_result {
    CODING_OK,
    CODING_CUT_SHORT, /* the input ended early: the output is what it held so far */
    CODING_TOO_LARGE, /* the output would pass MAX_BODY_BYTES, or the thread's allowance */
    CODING_BROKEN,    /* corrupt, or a coding that we do not know */
};

/* Undoes the one coding called `name`, in any letter case. `out` starts empty. */
enum coding_result coding_decode(struct slice name, struct slice coded, struct buffer *out);

/* Ask at least once for every DECODING_STEP_BYTES of output. */
bool decoded_size_is_allowed(size_t len);

bool message_has_coding(const struct message *m);

/*
 * Sets `m->body` to `sent` without the codings that its headers list, or else `m->omitted`. Only an
 * unfinished message may end in the middle of a coding. Leaves `sent` empty and freed.
 */
void message_decode_body(struct arena *arena, struct message *m, struct buffer *sent);
