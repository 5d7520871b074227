/* A hash table from bytes to pointers. A zeroed map is an empty one. */
#pragma once

#include "core/base/attributes.h"
#include "core/base/slice.h"

struct map_entry {
    struct slice key; /* borrowed: it must outlive the entry */
    void *value;      /* NULL in a free slot */
    uint64_t hash;
};

struct map {
    struct map_entry *slots;
    size_t count, capacity;
};

#define AUTO_MAP AUTO(map_free)

/* Seeded afresh in each process, so that traffic cannot aim at collisions. Never store it or order by it. */
uint64_t hash_bytes(struct slice bytes);

void *map_get(const struct map *map, struct slice key);
/* Replaces both key and value of an equal entry. `value` is not NULL. */
void map_put(struct map *map, struct slice key, void *value);
/* Returns the value that was there, or NULL. */
void *map_remove(struct map *map, struct slice key);
/* Walks an unchanging map in no stable order. `*cursor` starts at 0. */
const struct map_entry *map_next(const struct map *map, size_t *cursor);
void map_free(struct map *map);
