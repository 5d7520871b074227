/* Memory. No allocator here returns NULL: sizes from traffic meet a cap first, and real exhaustion aborts. */
#pragma once

#include "core/base/attributes.h"
#include "core/base/slice.h"

#include <sanitizer/asan_interface.h>

/* Zeroed heap memory, for objects with a life of their own. */
__attribute__((returns_nonnull)) void *must_alloc(size_t size);
__attribute__((returns_nonnull)) void *must_realloc(void *old, size_t size);
/*
 * For much room of which little is touched; munmap() releases it. In the heap such a block falls somewhere
 * else each time, until all of the heap is resident.
 */
__attribute__((returns_nonnull)) void *must_map(size_t size);

/* Allocations that are released together. A zeroed arena is an empty one. */
struct arena {
    struct arena_block *blocks;
    char *next, *end;
    size_t held_bytes;
};

#define AUTO_ARENA AUTO(arena_free)
#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* What an allocation takes up. A byte or more stays unused after each, where the sanitizer sees an overrun.
 */
static inline size_t arena_padded(size_t size)
{
    return (size + _Alignof(max_align_t)) & ~(_Alignof(max_align_t) - 1);
}

__attribute__((returns_nonnull)) char *arena_bytes_in_new_block(struct arena *arena, size_t size);

/* Not zeroed, for bytes that the caller fills at once. */
__attribute__((returns_nonnull)) static inline char *arena_bytes(struct arena *arena, size_t size)
{
    char *bytes = arena->next;
    if (!bytes || size >= (size_t)(arena->end - bytes))
        return arena_bytes_in_new_block(arena, size);
    arena->next += arena_padded(size);
    ASAN_UNPOISON_MEMORY_REGION(bytes, size);
    return bytes;
}

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) static inline void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(arena_bytes(arena, size), 0, size);
}

/* These two put a NUL after the text, so `.ptr` also serves as a C string. */
struct slice arena_copy(struct arena *arena, struct slice text);
PRINTF_LIKE(2) struct slice arena_printf(struct arena *arena, const char *format, ...);
/* Takes over a block from must_alloc() or must_realloc(). */
void arena_adopt(struct arena *arena, void *heap_block, size_t size);
/* Moves everything in `from` to `into` without copying, and leaves `from` empty. */
void arena_absorb(struct arena *into, struct arena *from);
void arena_free_blocks(struct arena *arena);

/* Leaves the arena empty and usable. */
static inline void arena_free(struct arena *arena)
{
    if (arena->blocks)
        arena_free_blocks(arena);
}

/* A growing array in an arena. A push may move the items. */
#define LIST(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }

/* Appends a zeroed item and returns its address. */
#define list_push(arena, list) \
    ((list)->items = \
         list_make_room(arena, (list)->items, (list)->count, &(list)->capacity, sizeof(*(list)->items)), \
     &(list)->items[(list)->count++])

/* Declares `item`, a pointer that walks the list. */
#define EACH(item, list) \
    for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)

__attribute__((returns_nonnull)) void *list_grow(struct arena *arena, void *items, size_t count,
                                                 size_t *capacity, size_t item_size);

__attribute__((returns_nonnull)) static inline void *
list_make_room(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count >= *capacity)
        items = list_grow(arena, items, count, capacity, item_size);
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

typedef LIST(struct slice) slice_list;
