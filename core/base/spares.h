/* The blocks beneath arenas and maps. */
#pragma once

#include "core/base/attributes.h"

#if defined(__SANITIZE_ADDRESS__)
#define HEAP_IS_SANITIZED 1
#elif defined(__has_feature)
#define HEAP_IS_SANITIZED __has_feature(address_sanitizer)
#else
#define HEAP_IS_SANITIZED 0
#endif

/*
 * Each case takes and releases dozens of blocks, which malloc() would merge and split again. So each thread
 * keeps a few spare ones of each power of two in this range. Any thread may give back a block, and of any
 * size.
 */
enum { MIN_SPARE_BYTES = 512, MAX_SPARE_BYTES = 64 * 1024 };

/* Before they start. */
void spares_expect_threads(size_t threads);
/* Not zeroed. */
__attribute__((returns_nonnull)) void *spares_take(size_t size);
void spares_keep_or_free(void *block, size_t size);

/* Under the sanitizer, a block that was used again at once would hide a use after free. */
static inline void spares_give_back(void *block, size_t size)
{
    if (HEAP_IS_SANITIZED)
        free(block);
    else
        spares_keep_or_free(block, size);
}
