#pragma once

#include "core/base/buffer.h"

enum { UTF8_REPLACEMENT = 0xFFFD };

size_t utf8_decode_wide(struct slice text, uint32_t *code_point);

/* Reads the code point that starts `text` and returns its length, or 0 if it is not valid UTF-8. */
static inline size_t utf8_decode(struct slice text, uint32_t *code_point)
{
    if (text.len == 0 || (uint8_t)text.ptr[0] >= 0x80)
        return utf8_decode_wide(text, code_point);
    *code_point = (uint8_t)text.ptr[0];
    return 1;
}

void utf8_encode(struct buffer *out, uint32_t code_point);
/* How many bytes of ASCII start `text`. */
size_t ascii_span(struct slice text);
bool utf8_is_valid(struct slice text);
/* How many code points valid text has. */
size_t utf8_count(struct slice text);
/* At most `len` bytes, cut between two characters. */
struct slice utf8_head(struct slice text, size_t len);
