#pragma once

#include "core/base/attributes.h"
#include "core/base/lanes.h"
#include "core/base/slice.h"

/* The number of leading bytes in which two texts agree. */
static inline size_t shared_start_len(struct slice a, struct slice b)
{
    enum { STRIDE_BYTES = 512 };
    size_t len = 0, limit = min_size(a.len, b.len);
    while (len + LANES <= limit) {
        unsigned differing = lanes_mask(lanes_at(a.ptr + len) != lanes_at(b.ptr + len));
        if (differing)
            return len + first_lane(differing);
        len += LANES;
        if (len == STRIDE_BYTES) /* a long match, on which libc's wider vectors pay */
            while (len + STRIDE_BYTES <= limit && memcmp(a.ptr + len, b.ptr + len, STRIDE_BYTES) == 0)
                len += STRIDE_BYTES;
    }
    while (len < limit && a.ptr[len] == b.ptr[len])
        len++;
    return len;
}
