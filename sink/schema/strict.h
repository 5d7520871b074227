/* What is taken from others is checked leniently; what we send must pass any validator. Private to sink/. */
#pragma once

#include "sink/schema/schema.h"

/*
 * For a value that schema_check() accepts: whether it relies on its leniency, as with a null that an `enum`
 * does not list, or a format that is not checked in requests.
 */
bool schema_is_stretched(const struct schemas *schemas, const struct json *schema, const struct json *value);
/* Writes a value on one line, without the indentation that an example has in its document. */
void write_compactly(struct buffer *out, const struct json *value);
