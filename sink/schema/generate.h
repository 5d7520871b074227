/* Values that fit a schema. Private to sink/. */
#pragma once

#include "sink/schema/schema.h"

struct generation {
    enum schema_direction direction;
    uint64_t seed; /* the same seed and schema give the same value */
    /* Leaves out what is optional, and takes a default, null or an empty list where the schema has one. */
    bool sparse;
    struct slice name; /* of the field that the value is for, which makes it plausible; may be empty */
};

/*
 * Writes finite JSON, from the schema's examples where they fit. False if no value that fits was found: what
 * it wrote is then its nearest try.
 */
bool schema_generate(const struct schemas *schemas, struct buffer *out, const struct json *schema,
                     struct generation how);
