/* Sixteen bytes looked at together. A comparison of lanes gives all ones in each lane where it holds. */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LANES = 16 };

typedef uint8_t lanes __attribute__((vector_size(LANES)));
typedef int8_t lane_flags __attribute__((vector_size(LANES)));

static inline lanes lanes_at(const char *bytes)
{
    lanes loaded;
    memcpy(&loaded, bytes, sizeof(loaded));
    return loaded;
}

/* Bit i is the top bit of lane i. */
static inline unsigned lanes_mask(lane_flags flags)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)flags);
#else
    uint64_t halves[2];
    memcpy(halves, &flags, sizeof(halves));
    unsigned mask = 0;
    for (unsigned i = 0; i < 2; i++) {
        uint64_t half = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(halves[i]) : halves[i];
        mask |= (unsigned)((half & 0x8080808080808080U) * 0x0002040810204081U >> 56) << 8 * i;
    }
    return mask;
#endif
}

/* The position of the lowest bit of a mask that has one. */
static inline size_t first_lane(uint64_t mask)
{
    return (size_t)__builtin_ctzll(mask);
}
