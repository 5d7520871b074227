/* Lines from standard input, taken without ever waiting for one. */
#pragma once

#include "core/base/buffer.h"

enum { MAX_CHAT_LINE_BYTES = 64 * 1024 };

enum typed { TYPED_NOTHING, TYPED_LINE, TYPED_TOO_MUCH, TYPED_END };

/* Starts zeroed. */
struct chat_input {
    struct buffer pending;
    size_t taken; /* of that, by the last line */
    bool has_ended, is_skipping;
};

/* The line is trimmed, and valid until the next call. */
enum typed chat_input_next(struct chat_input *input, struct slice *line);
