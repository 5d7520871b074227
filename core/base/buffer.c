#include "core/base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

enum { MIN_CAPACITY = 256, MAX_COPIED_BYTES = 64 * 1024 };

void buffer_grow(struct buffer *b, size_t more)
{
    b->capacity = max_size(max_size(b->len + more, b->capacity * 2), MIN_CAPACITY);
    b->ptr = must_realloc(b->ptr, b->capacity);
}

void buffer_printf(struct buffer *b, const char *format, ...)
{
    for (size_t needed = 64;;) {
        char *room = buffer_reserve(b, needed);
        va_list args;
        va_start(args, format);
        int len = vsnprintf(room, b->capacity - b->len, format, args);
        va_end(args);
        assert(len >= 0);
        needed = (size_t)len + 1;
        if (needed <= b->capacity - b->len) {
            b->len += (size_t)len;
            return;
        }
    }
}

void buffer_add_number(struct buffer *b, int64_t number)
{
    char text[sizeof("-9223372036854775808")];
    size_t start = sizeof(text);
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        text[--start] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        text[--start] = '-';
    buffer_add(b, slice_at(text + start, sizeof(text) - start));
}

void buffer_drop_front(struct buffer *b, size_t len)
{
    assert(len <= b->len);
    b->len -= len;
    if (len && b->len)
        memmove(b->ptr, b->ptr + len, b->len);
}

struct slice buffer_move(struct buffer *b, struct arena *arena)
{
    size_t len = b->len;
    b->len = 0;
    if (len <= MAX_COPIED_BYTES)
        return arena_copy(arena, slice_at(b->ptr, len));
    char *bytes = must_realloc(b->ptr, len + 1);
    bytes[len] = '\0';
    *b = (struct buffer){0};
    arena_adopt(arena, bytes, len + 1);
    return slice_at(bytes, len);
}
