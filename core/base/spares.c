#include "core/base/spares.h"

#include "core/base/arena.h"
#include "core/base/heap.h"

#include <pthread.h>

enum { SIZE_COUNT = 8, SPARE_BYTES_OF_A_SIZE = 1024 * 1024 };
_Static_assert(MIN_SPARE_BYTES << (SIZE_COUNT - 1) == MAX_SPARE_BYTES, "a shelf for each size");

struct spare {
    struct spare *next;
};

struct shelf {
    struct spare *top;
    size_t bytes;
};

static _Thread_local struct shelf shelves[SIZE_COUNT];
static _Thread_local bool clears_at_exit;
static pthread_key_t thread_exit;
static size_t shelf_bytes = SPARE_BYTES_OF_A_SIZE;

void heap_expect_threads(size_t threads)
{
    shelf_bytes = SPARE_BYTES_OF_A_SIZE / threads;
}

static void clear_shelves(void *unused UNUSED)
{
    for (size_t i = 0; i < SIZE_COUNT; i++) {
        for (struct spare *spare = shelves[i].top, *next; spare; spare = next) {
            next = spare->next;
            free(spare);
        }
        shelves[i] = (struct shelf){0};
    }
    clears_at_exit = false;
}

__attribute__((constructor)) static void watch_thread_exits(void)
{
    if (pthread_key_create(&thread_exit, clear_shelves) != 0)
        abort();
}

static struct shelf *shelf_for(size_t size)
{
    if (size < MIN_SPARE_BYTES || size > MAX_SPARE_BYTES || (size & (size - 1)))
        return NULL;
    return &shelves[__builtin_ctzl(size / MIN_SPARE_BYTES)];
}

void *spares_take(size_t size)
{
    struct shelf *shelf = shelf_for(size);
    if (!shelf || !shelf->top)
        return must_realloc(NULL, size);
    struct spare *spare = shelf->top;
    shelf->top = spare->next;
    shelf->bytes -= size;
    return spare;
}

void spares_keep_or_free(void *block, size_t size)
{
    struct shelf *shelf = shelf_for(size);
    if (shelf && !clears_at_exit)
        clears_at_exit = pthread_setspecific(thread_exit, shelves) == 0;
    if (!shelf || !clears_at_exit || shelf->bytes >= shelf_bytes) {
        free(block);
        return;
    }
    struct spare *spare = block;
    spare->next = shelf->top;
    shelf->top = spare;
    shelf->bytes += size;
}
