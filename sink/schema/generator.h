/* What generate.c and generate_children.c share. */
#pragma once

#include "sink/schema/generate.h"
#include "sink/schema/shape.h"

enum {
    MAX_DEPTH = 32,
    MAX_WORK = 40 * 1000, /* tries and checks; long values and patterns count for more */
    BYTES_PER_WORK = 256,
    STEPS_PER_WORK = 32,
    MAX_TRIES = 96,
    ROUNDS = 12,        /* of tries at each choice of branches */
    AMPLE_DEPTH = 4,    /* past this, or */
    AMPLE_VALUES = 200, /* these, values are as small as they can be */
    MAX_COUNT = 4096,   /* of members or elements */
};

struct generator {
    const struct schemas *schemas;
    struct arena *arena;
    struct generation how;
    uint64_t random;
    size_t work, values;
};

/* Where a value goes. */
struct place {
    const struct place *parent;
    schema_list schemas;
    struct slice name;
    const struct json *wanted; /* tried first */
    size_t depth, variant;
    bool lean;
    /* Of the try in hand. */
    struct shape shape;
    size_t round;
    uintptr_t structure; /* the same for the same properties and items; 0 if it has none */
    bool is_stuck;       /* something that it must hold could not be made */
};

struct outcome {
    const struct json *value; /* the nearest try; may be NULL unless it fits */
    bool fits;
};

struct outcome generate_value(struct generator *g, struct place place);
/* One try each, for the shape that `place` has in hand. */
void generate_object(struct generator *g, struct place *place, struct buffer *out);
void generate_array(struct generator *g, struct place *place, struct buffer *out);
