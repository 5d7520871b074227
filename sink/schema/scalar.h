/* Strings and numbers that suit a shape and the name of their field. Private to the generator. */
#pragma once

#include "sink/schema/shape.h"

struct scalar_wish {
    const struct shape *shape;
    struct slice name;
    size_t variant; /* 0 is the most plausible value; others differ from it where they can */
    uint64_t *random;
};

/* Each writes JSON, which the caller checks. The first returns the steps that it spent on patterns. */
size_t scalar_write_string(const struct schemas *schemas, struct buffer *out, struct scalar_wish wish);
void scalar_write_number(struct buffer *out, struct scalar_wish wish, bool is_integer);
