#include "core/base/arena.h"

#include "core/base/heap.h"
#include "core/base/spares.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

/*
 * Most arenas hold one small message, so blocks start small and double. They go by the block being filled,
 * which is `blocks`: what an arena has absorbed says nothing of how much more it will need.
 */
enum { MIN_BLOCK_BYTES = 1024, MAX_BLOCK_BYTES = MAX_SPARE_BYTES, LONG_TEXT_BYTES = 2048 };

/* An arena's blocks form a ring, so that two arenas are joined in one step. */
struct arena_block {
    struct arena_block *next;
    size_t size; /* with this head; 0 if `bytes` is the address of an adopted block */
    alignas(max_align_t) char bytes[];
};

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("understudy: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *must_alloc(size_t size)
{
    heap_note_taking(size);
    return or_abort(calloc(1, size ? size : 1));
}

void *must_realloc(void *old, size_t size)
{
    heap_note_taking(size);
    return or_abort(realloc(old, size ? size : 1));
}

void *must_map(size_t size)
{
    heap_note_taking(size);
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return or_abort(room == MAP_FAILED ? NULL : room);
}

/* Either ring may be NULL. Returns `a` unless it is. */
static struct arena_block *join_rings(struct arena_block *a, struct arena_block *b)
{
    if (a && b) {
        struct arena_block *after_a = a->next;
        a->next = b->next;
        b->next = after_a;
    }
    return a ? a : b;
}

static struct arena_block *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = spares_take(sizeof(*block) + size);
    block->next = block;
    block->size = sizeof(*block) + size;
    arena->blocks = join_rings(arena->blocks, block);
    arena->held_bytes += sizeof(*block) + size;
    return block;
}

char *arena_bytes_in_new_block(struct arena *arena, size_t size)
{
    if (size >= MAX_BLOCK_BYTES / 4)
        return add_block(arena, size)->bytes;
    size_t whole = arena->next ? min_size(2 * arena->blocks->size, MAX_BLOCK_BYTES) : MIN_BLOCK_BYTES;
    while (whole <= sizeof(struct arena_block) + size)
        whole *= 2;
    size_t room = whole - sizeof(struct arena_block);
    arena->blocks = add_block(arena, room);
    char *bytes = arena->blocks->bytes;
    arena->next = bytes + arena_padded(size);
    arena->end = bytes + room;
    ASAN_POISON_MEMORY_REGION(bytes + size, room - size);
    return bytes;
}

struct slice arena_copy(struct arena *arena, struct slice text)
{
    /* A body may be held for minutes, so it is not rounded up to the size of a block. */
    bool alone =
        text.len >= LONG_TEXT_BYTES && (!arena->next || text.len + 1 >= (size_t)(arena->end - arena->next));
    char *copy = alone ? add_block(arena, text.len + 1)->bytes : arena_bytes(arena, text.len + 1);
    if (text.len)
        memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    return slice_at(copy, text.len);
}

struct slice arena_printf(struct arena *arena, const char *format, ...)
{
    char usual[512];
    va_list args;
    va_start(args, format);
    int len = vsnprintf(usual, sizeof(usual), format, args);
    va_end(args);
    if (len < 0)
        or_abort(NULL);
    if ((size_t)len < sizeof(usual))
        return arena_copy(arena, slice_at(usual, (size_t)len));
    char *text = arena_bytes(arena, (size_t)len + 1);
    va_start(args, format);
    vsnprintf(text, (size_t)len + 1, format, args);
    va_end(args);
    return slice_at(text, (size_t)len);
}

void arena_adopt(struct arena *arena, void *heap_block, size_t size)
{
    struct arena_block *block = add_block(arena, sizeof(heap_block));
    memcpy(block->bytes, &heap_block, sizeof(heap_block));
    block->size = 0;
    arena->held_bytes += size;
}

void arena_absorb(struct arena *into, struct arena *from)
{
    into->blocks = join_rings(into->blocks, from->blocks);
    into->held_bytes += from->held_bytes;
    *from = (struct arena){0};
}

void arena_free_blocks(struct arena *arena)
{
    /* The arena may itself live in one of its blocks. */
    struct arena_block *block = arena->blocks->next;
    arena->blocks->next = NULL;
    *arena = (struct arena){0};
    while (block) {
        struct arena_block *next = block->next;
        if (block->size == 0)
            free_pointed_to(block->bytes);
        spares_give_back(block, block->size);
        block = next;
    }
}

void *list_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    *capacity = max_size(4, count * 2);
    void *larger = arena_bytes(arena, *capacity * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}
