/* Whole reads and writes. After a failure errno says why; a file that ends early gives EIO. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/heap.h"

MUST_CHECK bool write_all(int fd, struct slice bytes);
/* Replaces the content of `into`. */
MUST_CHECK bool read_exactly(int fd, uint64_t offset, size_t len, struct buffer *into);

/* buffer_reserve() for many megabytes that will be filled. Faults on small pages would cost more. */
void buffer_reserve_huge(struct buffer *b, size_t more);

static inline void buffer_add_le(struct buffer *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        buffer_add_byte(out, (char)(value >> (8 * i)));
}

/* Empties a buffer, and gives its memory back if one large case made it grow. */
static inline void buffer_recycle(struct buffer *b)
{
    enum { MAX_KEPT_BYTES = 32 * 1024 * 1024 };
    if (b->capacity > MAX_KEPT_BYTES)
        buffer_free(b);
    b->len = 0;
}
