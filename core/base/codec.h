/* Base64 and hexadecimal. */
#pragma once

#include "core/base/buffer.h"

void base64_encode(struct buffer *out, struct slice bytes);
/* Takes either alphabet, padded or not, with line breaks. On failure `out` is as it was. */
MUST_CHECK bool base64_decode(struct buffer *out, struct slice text);

void hex_encode(struct buffer *out, struct slice bytes);
/* On failure `out` is as it was. */
MUST_CHECK bool hex_decode(struct buffer *out, struct slice text);

/* One more than the value of a base64 digit in either alphabet, or 0. Ids are random, so branches would miss.
 */
extern const uint8_t base64_ranks[256];

/* The value of a base64 digit, or -1. */
static inline int base64_value(char c)
{
    return base64_ranks[(uint8_t)c] - 1;
}
