#pragma once

#include "core/base/buffer.h"

enum { UTF8_REPLACEMENT = 0xFFFD };

/* Reads the code point that starts `text` and returns its length, or 0 if it is not valid UTF-8. */
size_t utf8_decode(struct slice text, uint32_t *code_point);
void utf8_encode(struct buffer *out, uint32_t code_point);
bool utf8_is_valid(struct slice text);
/* At most `len` bytes, cut between two characters. */
struct slice utf8_head(struct slice text, size_t len);
