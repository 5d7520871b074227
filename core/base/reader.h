/* A bounds-checked cursor over binary data. Once short, it stays failed and yields zeros. */
#pragma once

#include "core/base/slice.h"

struct reader {
    struct slice rest;
    bool failed;
};

static inline struct reader reader_of(struct slice bytes)
{
    return (struct reader){.rest = bytes};
}

static inline struct slice read_bytes(struct reader *r, size_t len)
{
    if (r->failed || len > r->rest.len) {
        *r = (struct reader){.failed = true};
        return (struct slice){0};
    }
    struct slice bytes = slice_head(r->rest, len);
    r->rest = slice_from(r->rest, len);
    return bytes;
}

static inline uint64_t read_be(struct reader *r, size_t width)
{
    struct slice bytes = read_bytes(r, width);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (uint8_t)bytes.ptr[i];
    return value;
}

static inline uint64_t read_le(struct reader *r, size_t width)
{
    struct slice bytes = read_bytes(r, width);
    uint64_t value = 0;
    for (size_t i = bytes.len; i > 0; i--)
        value = value << 8 | (uint8_t)bytes.ptr[i - 1];
    return value;
}

static inline uint8_t read_u8(struct reader *r)
{
    return (uint8_t)read_be(r, 1);
}

static inline uint16_t read_be16(struct reader *r)
{
    return (uint16_t)read_be(r, 2);
}

static inline uint32_t read_be32(struct reader *r)
{
    return (uint32_t)read_be(r, 4);
}
