/* Text for a regular expression. Private to the generator. */
#pragma once

#include "core/base/buffer.h"

/*
 * Writes text that is likely to match, with about `spare` more characters than it needs. Lookarounds and word
 * boundaries are left to chance, so the caller checks the result, and tries again. Takes any bytes, and
 * returns the number of steps that it took.
 */
size_t spell_pattern(struct buffer *out, struct slice pattern, size_t spare, uint64_t *random);
