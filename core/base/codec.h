/* Base64 and hexadecimal. */
#pragma once

#include "core/base/buffer.h"

void base64_encode(struct buffer *out, struct slice bytes);
/* Takes either alphabet, padded or not, with line breaks. On failure `out` is as it was. */
MUST_CHECK bool base64_decode(struct buffer *out, struct slice text);

void hex_encode(struct buffer *out, struct slice bytes);
/* On failure `out` is as it was. */
MUST_CHECK bool hex_decode(struct buffer *out, struct slice text);
