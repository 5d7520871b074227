/* A table from bytes to pointers that lives in an arena, as all of a sink does. Private to sink/. */
#pragma once

#include "core/base/arena.h"

/* A zeroed one is empty. */
struct lookup {
    struct lookup_node *root;
};

/* NULL if the key is not there. */
void *lookup_get(const struct lookup *table, struct slice key);
/* Copies the key, and replaces an earlier value. */
void lookup_put(struct arena *arena, struct lookup *table, struct slice key, void *value);
