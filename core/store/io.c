#include "core/store/io.h"

#include <errno.h>
#include <sys/mman.h>

bool write_all(int fd, struct slice bytes)
{
    while (bytes.len) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.ptr, bytes.len));
        if (written < 0)
            return false;
        bytes = slice_from(bytes, (size_t)written);
    }
    return true;
}

bool read_exactly(int fd, uint64_t offset, size_t len, struct buffer *into)
{
    into->len = 0;
    buffer_reserve(into, len);
    while (into->len < len) {
        off_t at = (off_t)(offset + into->len);
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, into->ptr + into->len, len - into->len, at));
        if (got == 0)
            errno = EIO;
        if (got <= 0)
            return false;
        into->len += (size_t)got;
    }
    return true;
}

void buffer_reserve_huge(struct buffer *b, size_t more)
{
    char *room = buffer_reserve(b, more);
    size_t unaligned = -(uintptr_t)room % HUGE_PAGE_BYTES;
    if (more > unaligned + HUGE_PAGE_BYTES)
        madvise(room + unaligned, (more - unaligned) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}
