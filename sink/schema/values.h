/* Values as JSON Schema sees them: numbers are exact, and the order of members means nothing. */
#pragma once

#include "core/base/json.h"

/* All of these take numbers as JSON writes them. */
int numeral_compare(struct slice a, struct slice b);
bool numeral_is_whole(struct slice number);
/* True of any number if `factor` is zero or has more than 37 significant digits. */
bool numeral_is_multiple(struct slice number, struct slice factor);

/* Writes the same bytes for two values exactly if they are equal. */
void value_write_canonical(struct buffer *out, const struct json *value);
bool values_equal(const struct json *a, const struct json *b);

/* True if the format is not one of those that are checked. */
bool text_has_format(struct slice text, struct slice format);
