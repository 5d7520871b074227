#include "core/base/map.h"

#include "core/base/spares.h"

#include <assert.h>
#include <sys/random.h>

/* Keys are short, so a call into the shared library would cost as much as the hash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t hash_seed;

__attribute__((constructor)) static void draw_hash_seed(void)
{
    if (getrandom(&hash_seed, sizeof(hash_seed), GRND_NONBLOCK) < 0)
        hash_seed = (uintptr_t)&hash_seed;
}

uint64_t hash_bytes(struct slice bytes)
{
    return XXH3_64bits_withSeed(bytes.ptr, bytes.len, hash_seed);
}

/* The slot that holds `key`, or the free one where it belongs. */
static inline struct map_entry *probe(const struct map *map, struct slice key, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        struct map_entry *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->value || (slot->hash == hash && slice_equal(slot->key, key)))
            return slot;
    }
}

void *map_get(const struct map *map, struct slice key)
{
    return map->count ? probe(map, key, hash_bytes(key))->value : NULL;
}

static size_t slot_bytes(const struct map *map)
{
    return map->capacity * sizeof(*map->slots);
}

static void grow(struct map *map)
{
    /* Most maps serve one case, and should not spend it growing. */
    size_t factor = map->capacity < 1024 ? 4 : 2;
    struct map larger = {.count = map->count, .capacity = max_size(16, map->capacity * factor)};
    larger.slots = memset(spares_take(slot_bytes(&larger)), 0, slot_bytes(&larger));
    size_t cursor = 0;
    for (const struct map_entry *entry; (entry = map_next(map, &cursor));)
        *probe(&larger, entry->key, entry->hash) = *entry;
    map_free(map);
    *map = larger;
}

void map_put(struct map *map, struct slice key, void *value)
{
    assert(value);
    if (map->count * 2 >= map->capacity)
        grow(map);
    uint64_t hash = hash_bytes(key);
    struct map_entry *slot = probe(map, key, hash);
    map->count += !slot->value;
    *slot = (struct map_entry){key, value, hash};
}

void *map_remove(struct map *map, struct slice key)
{
    struct map_entry *slot = map->count ? probe(map, key, hash_bytes(key)) : NULL;
    if (!slot || !slot->value)
        return NULL;
    void *value = slot->value;
    /* Pull back each later entry whose probe passed through the hole, so that no tombstone is needed. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - map->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

const struct map_entry *map_next(const struct map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        const struct map_entry *slot = &map->slots[(*cursor)++];
        if (slot->value)
            return slot;
    }
    return NULL;
}

void map_free(struct map *map)
{
    if (map->slots)
        spares_give_back(map->slots, slot_bytes(map));
    *map = (struct map){0};
}
