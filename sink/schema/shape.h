/* All that one value must satisfy, once its choices are made. Private to the generator. */
#pragma once

#include "sink/schema/schema.h"

typedef LIST(const struct json *) schema_list;

enum {
    TYPE_OBJECT = 1 << 0,
    TYPE_ARRAY = 1 << 1,
    TYPE_STRING = 1 << 2,
    TYPE_NUMBER = 1 << 3, /* with a fraction */
    TYPE_INTEGER = 1 << 4,
    TYPE_BOOLEAN = 1 << 5,
    TYPE_NULL = 1 << 6,
    TYPE_ANY = (1 << 7) - 1,
};

struct shape {
    schema_list parts;          /* with `$ref`, `allOf` and the chosen branches laid side by side */
    unsigned types;             /* that all parts allow; none if one of them is `false` */
    size_t choices;             /* how many ways there were to choose branches, as far as this one shows */
    schema_list rivals;         /* the other branches of a `oneOf`, which it must not fit */
    bool is_expandable;         /* it stands in for an object, as an id does */
    struct slice tag_name, tag; /* what a discriminator asks for */
};

/* `choice` numbers the ways to choose branches; 0 takes the plainest. A `lean` shape would rather be null. */
struct shape shape_of(const struct schemas *schemas, struct arena *arena, schema_list all, size_t choice,
                      bool lean);
/* The keyword of the first part that has it, or NULL. */
const struct json *shape_get(const struct shape *shape, const char *keyword);
/* The highest or lowest count that any part gives a keyword such as "minItems". */
size_t shape_at_least(const struct shape *shape, const char *keyword);
size_t shape_at_most(const struct shape *shape, const char *keyword);
/* The one type to try in this round, starting with that which the keywords suggest; or 0. */
unsigned shape_type(const struct shape *shape, size_t round);
bool shape_takes_null(const struct shape *shape);
schema_list shape_member(const struct schemas *schemas, struct arena *arena, const struct shape *shape,
                         struct slice name);
schema_list shape_element(struct arena *arena, const struct shape *shape, size_t index);

/* The next of a seeded sequence (SplitMix64), below `bound`. */
static inline uint64_t draw(uint64_t *state, uint64_t bound)
{
    uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return (z ^ z >> 31) % bound;
}
