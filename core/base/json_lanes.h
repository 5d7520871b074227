/* What the JSON files share to pass over the inside of a string many bytes at a time. */
#pragma once

#include "core/base/lanes.h"
#include "core/base/slice.h"

static inline uint64_t lanes_pair_mask(lane_flags low, lane_flags high)
{
    return lanes_mask(low) | (uint64_t)lanes_mask(high) << LANES;
}

static inline lane_flags json_control_lanes(lanes bytes)
{
    return (bytes & 0xE0) == 0;
}

/* The bytes that do not stand for themselves in a string. */
static inline lane_flags json_special_lanes(lanes bytes)
{
    return json_control_lanes(bytes) | (bytes == '"') | (bytes == '\\');
}

/* The letters of the three escapes that fill JSON held in JSON. */
static inline lane_flags json_common_letter_lanes(lanes bytes)
{
    return (bytes == '"') | (bytes == '\\') | (bytes == 'n');
}

/*
 * The mask of the bytes that a backslash escapes, given that of the backslashes. `first` is 1 if the first
 * byte is escaped from before. Adding its lowest bit to a run of ones flips the run and the bit after it; of
 * those, every second one is escaped.
 */
static inline uint64_t json_escaped_mask(uint64_t backslashes, uint64_t first)
{
    const uint64_t even = 0x5555555555555555, odd = ~even;
    uint64_t runs = backslashes & ~first, starts = runs & ~(runs << 1);
    return (((runs + (starts & even)) ^ runs) & odd) | (((runs + (starts & odd)) ^ runs) & even) | first;
}

/*
 * Each converts as much of the start of `text` as the processor can without a branch for each escape, which
 * may be nothing, and returns that length. They advance `*to`, which has room for twice the text, or once.
 */
size_t json_escape_by_shuffles(char **to, struct slice text);
size_t json_unescape_by_shuffles(char **to, struct slice text);
