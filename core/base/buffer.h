/* Growing bytes on the heap. A zeroed buffer is an empty one. */
#pragma once

#include "core/base/arena.h"

struct buffer {
    char *ptr;
    size_t len, capacity;
};

#define AUTO_BUFFER AUTO(buffer_free)

void buffer_grow(struct buffer *b, size_t more);

/* Returns room for `more` bytes at the end. The caller adds what it wrote there to `len`. */
static inline char *buffer_reserve(struct buffer *b, size_t more)
{
    if (!b->ptr || b->capacity - b->len < more)
        buffer_grow(b, more);
    return b->ptr + b->len;
}

static inline void buffer_add(struct buffer *b, struct slice bytes)
{
    if (bytes.len)
        memcpy(buffer_reserve(b, bytes.len), bytes.ptr, bytes.len);
    b->len += bytes.len;
}

static inline void buffer_add_byte(struct buffer *b, char byte)
{
    *buffer_reserve(b, 1) = byte;
    b->len++;
}

/* The low `width` bytes of `value`, the most significant first. */
static inline void buffer_add_be(struct buffer *b, uint64_t value, size_t width)
{
    while (width--)
        buffer_add_byte(b, (char)(value >> 8 * width));
}

/* Valid until the buffer next changes. */
static inline struct slice buffer_slice(const struct buffer *b)
{
    return slice_at(b->ptr, b->len);
}

PRINTF_LIKE(2) void buffer_printf(struct buffer *b, const char *format, ...);
/* In decimal, at a fraction of the cost of printf. */
void buffer_add_number(struct buffer *b, int64_t number);
void buffer_drop_front(struct buffer *b, size_t len);
/* Moves the content into `arena`, and leaves the buffer empty and usable. It still needs buffer_free(). */
struct slice buffer_move(struct buffer *b, struct arena *arena);

static inline void buffer_free(struct buffer *b)
{
    if (b->ptr)
        free(b->ptr);
    *b = (struct buffer){0};
}
