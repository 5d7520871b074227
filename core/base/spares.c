#include "core/base/spares.h"

#include "core/base/arena.h"

#include <pthread.h>

enum { SIZE_COUNT = 8, SPARE_BYTES_OF_A_SIZE = 1024 * 1024, MAX_DEPOT_BYTES = 4 * 1024 * 1024 };
_Static_assert(MIN_SPARE_BYTES << (SIZE_COUNT - 1) == MAX_SPARE_BYTES, "a shelf for each size");

struct spare {
    struct spare *next;
    /* Of the first in a bundle. */
    struct spare *next_bundle;
    size_t bundle_bytes;
};

struct shelf {
    struct spare *top;
    size_t bytes;
};

static _Thread_local struct shelf shelves[SIZE_COUNT];
static _Thread_local bool clears_at_exit;
static pthread_key_t thread_exit;
static size_t shelf_bytes = SPARE_BYTES_OF_A_SIZE;

static bool will_clear_at_exit(void)
{
    return clears_at_exit || (clears_at_exit = pthread_setspecific(thread_exit, shelves) == 0);
}

/*
 * One thread mostly takes and another mostly gives back. Through malloc they would meet at its lock for every
 * block, so a full shelf is left here as a bundle for the next empty one.
 */
static struct {
    pthread_mutex_t lock;
    struct spare *_Atomic bundles[SIZE_COUNT];
    _Atomic size_t room; /* in bundles */
} depot = {PTHREAD_MUTEX_INITIALIZER};

void spares_expect_threads(size_t threads)
{
    shelf_bytes =
        threads > 1 ? min_size(SPARE_BYTES_OF_A_SIZE / threads, 2 * MAX_SPARE_BYTES) : SPARE_BYTES_OF_A_SIZE;
    depot.room = threads > 1 ? MAX_DEPOT_BYTES / max_size(shelf_bytes, MAX_SPARE_BYTES) : 0;
}

static bool leave_bundle(struct shelf *shelf)
{
    if (!depot.room)
        return false;
    pthread_mutex_lock(&depot.lock);
    bool has_room = depot.room > 0;
    if (has_room) {
        depot.room--;
        shelf->top->next_bundle = depot.bundles[shelf - shelves];
        shelf->top->bundle_bytes = shelf->bytes;
        depot.bundles[shelf - shelves] = shelf->top;
        *shelf = (struct shelf){0};
    }
    pthread_mutex_unlock(&depot.lock);
    return has_room;
}

static bool fetch_bundle(struct shelf *shelf)
{
    if (!depot.bundles[shelf - shelves] || !will_clear_at_exit())
        return false;
    pthread_mutex_lock(&depot.lock);
    struct spare *bundle = depot.bundles[shelf - shelves];
    if (bundle) {
        depot.room++;
        depot.bundles[shelf - shelves] = bundle->next_bundle;
        *shelf = (struct shelf){bundle, bundle->bundle_bytes};
    }
    pthread_mutex_unlock(&depot.lock);
    return bundle != NULL;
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
    if (!shelf || (!shelf->top && !fetch_bundle(shelf)))
        return must_realloc(NULL, size);
    struct spare *spare = shelf->top;
    shelf->top = spare->next;
    shelf->bytes -= size;
    return spare;
}

void spares_keep_or_free(void *block, size_t size)
{
    struct shelf *shelf = shelf_for(size);
    if (!shelf || !will_clear_at_exit() || (shelf->bytes >= shelf_bytes && !leave_bundle(shelf))) {
        free(block);
        return;
    }
    struct spare *spare = block;
    spare->next = shelf->top;
    shelf->top = spare;
    shelf->bytes += size;
}
