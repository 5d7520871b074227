/* What to say to someone who has mistyped a name. */
#pragma once

#include "core/base/arena.h"

/* The name nearest to a mistyped one. */
struct suggestion {
    struct slice typed;
    const char *name; /* NULL while none is near enough */
    size_t distance;
};

void suggestion_consider(struct suggestion *s, const char *name);
/* "a, b or c" of a list that ends in NULL. */
const char *list_choices(struct arena *arena, const char *const *choices);
