#include "core/store/input.h"

#include <assert.h>
#include <errno.h>

enum { READ_BYTES = 128 * 1024 };

struct slice input_peek(struct input *in, size_t wanted)
{
    while (in->window.len - in->taken < wanted && !in->ended) {
        buffer_drop_front(&in->window, in->taken);
        in->taken = 0;
        ssize_t got = TEMP_FAILURE_RETRY(read(in->fd, buffer_reserve(&in->window, READ_BYTES), READ_BYTES));
        if (got < 0)
            in->failure = errno;
        if (got > 0) {
            digest_add(&in->digest, slice_at(in->window.ptr + in->window.len, (size_t)got));
            in->window.len += (size_t)got;
        }
        in->ended = got <= 0;
    }
    return slice_from(buffer_slice(&in->window), in->taken);
}

void input_take(struct input *in, size_t len)
{
    assert(len <= in->window.len - in->taken);
    in->taken += len;
    in->offset += len;
}

void input_seek(struct input *in, uint64_t offset)
{
    in->window.len = in->taken = 0;
    in->offset = offset;
    in->ended = lseek(in->fd, (off_t)offset, SEEK_SET) < 0;
    if (in->ended)
        in->failure = errno;
}

void input_close(struct input *in)
{
    close_if_open(&in->fd);
    buffer_free(&in->window);
    digest_free(&in->digest);
}
