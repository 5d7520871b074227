/* A file or pipe, read through a window that can look ahead. */
#pragma once

#include "core/base/buffer.h"
#include "core/store/digest.h"

struct input {
    int fd;
    uint64_t offset; /* in the file, of the first byte not yet taken */
    int failure;     /* the errno of a read that failed, which ends the input */
    bool ended;
    struct buffer window;
    size_t taken;         /* from the window */
    struct digest digest; /* of all that was read */
};

/* All that is in the window, which is `wanted` bytes at least unless the input ends. Valid until the next. */
struct slice input_peek(struct input *in, size_t wanted);
/* No more than were peeked. */
void input_take(struct input *in, size_t len);
void input_seek(struct input *in, uint64_t offset);
void input_close(struct input *in);
