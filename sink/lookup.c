/* A trie over the key's hash, two bits a level. It never moves or frees a node, which suits an arena. */
#include "sink/lookup.h"

#include "core/base/map.h"

struct lookup_node {
    struct lookup_node *children[4];
    struct slice key;
    void *value;
};

static struct lookup_node **place_of(struct lookup_node **place, struct slice key)
{
    for (uint64_t hash = hash_bytes(key); *place && !slice_equal((*place)->key, key); hash >>= 2)
        place = &(*place)->children[hash & 3];
    return place;
}

void *lookup_get(const struct lookup *table, struct slice key)
{
    struct lookup_node *root = table->root, *node = *place_of(&root, key);
    return node ? node->value : NULL;
}

void lookup_put(struct arena *arena, struct lookup *table, struct slice key, void *value)
{
    struct lookup_node **place = place_of(&table->root, key);
    if (!*place) {
        *place = arena_new(arena, struct lookup_node);
        (*place)->key = arena_copy(arena, key);
    }
    (*place)->value = value;
}
