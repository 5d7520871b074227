#include "core/base/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SET_ASIDE_BYTES = 256 * 1024 * 1024, /* of addresses: only what is used takes memory */
    OWN_MAPPING_BYTES = 32 * 1024 * 1024,
};

void heap_expect_growth(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    mallopt(M_TRIM_THRESHOLD, SET_ASIDE_BYTES + OWN_MAPPING_BYTES);
    /* Advice holds only for what is mapped already, so the heap is made to grow in one step. */
    char *start = sbrk(0);
    mallopt(M_TOP_PAD, SET_ASIDE_BYTES);
    void *volatile block = malloc(HUGE_PAGE_BYTES);
    mallopt(M_TOP_PAD, HUGE_PAGE_BYTES);
    free(block);
    /* A small run never gets this far, and is spared the clearing of a huge page. */
    start += HUGE_PAGE_BYTES + -(uintptr_t)start % HUGE_PAGE_BYTES;
    char *end = sbrk(0);
    if (start < end)
        (void)madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
#endif
}
