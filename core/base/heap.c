#include "core/base/heap.h"

#include "core/base/attributes.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SET_ASIDE_BYTES = 256 * 1024 * 1024, /* of addresses: only what is used takes memory */
    OWN_MAPPING_BYTES = 32 * 1024 * 1024,
    BYTES_BETWEEN_LOOKS = 2 * 1024 * 1024,
};

static char *huge_start, *huge_end;
static size_t max_resident_bytes;
static int statm_fd = -1;
static _Atomic size_t trimmed_to_bytes;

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
    huge_start = start + HUGE_PAGE_BYTES + -(uintptr_t)start % HUGE_PAGE_BYTES;
    huge_end = sbrk(0);
    if (huge_start < huge_end)
        (void)madvise(huge_start, (size_t)(huge_end - huge_start), MADV_HUGEPAGE);
#endif
}

void heap_prepare(size_t bytes)
{
    static _Atomic size_t prepared_bytes;
    size_t from = prepared_bytes,
           until = min_size(bytes, min_size((size_t)(huge_end - huge_start), max_resident_bytes / 2));
    if (until < from + HUGE_PAGE_BYTES || trimmed_to_bytes)
        return;
    prepared_bytes = until -= until % HUGE_PAGE_BYTES;
    (void)madvise(huge_start + from, until - from, MADV_POPULATE_WRITE);
}

void heap_stay_under(size_t resident_bytes)
{
    max_resident_bytes = resident_bytes;
    if (statm_fd < 0)
        statm_fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
}

static size_t resident_now(void)
{
    char text[64] = "", *second;
    if (pread(statm_fd, text, sizeof(text) - 1, 0) <= 0)
        return 0;
    (void)strtoul(text, &second, 10);
    return strtoul(second, NULL, 10) * (size_t)getpagesize();
}

/* A trim walks the heap, so one that gave nothing back is not tried again until the process has grown. */
static void trim_if_near_limit(size_t coming_bytes)
{
#ifdef __GLIBC__
    size_t resident = resident_now(), next = resident + coming_bytes;
    if (resident < trimmed_to_bytes)
        trimmed_to_bytes = resident;
    if (next < max_resident_bytes / 4 * 3 || next < trimmed_to_bytes + max_resident_bytes / 32)
        return;
    /* Or the kernel would fill the holes again, to make huge pages. */
    if (huge_start < huge_end)
        (void)madvise(huge_start, (size_t)(huge_end - huge_start), MADV_NOHUGEPAGE);
    mallopt(M_TRIM_THRESHOLD, HUGE_PAGE_BYTES); /* a trim leaves the end of each other thread's heap */
    malloc_trim(0);
    trimmed_to_bytes = resident_now();
#endif
}

void heap_note_taking(size_t bytes)
{
    static _Thread_local size_t taken;
    taken += bytes;
    if (taken < BYTES_BETWEEN_LOOKS)
        return;
    taken = 0;
    if (statm_fd >= 0)
        trim_if_near_limit(bytes);
}
