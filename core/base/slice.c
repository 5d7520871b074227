#include "core/base/slice.h"

#include "core/base/lanes.h"

#define CASE_BIT 0x20

int slice_compare(struct slice a, struct slice b)
{
    size_t shared = a.len < b.len ? a.len : b.len;
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static size_t offset_in(struct slice s, const char *found)
{
    return found ? (size_t)(found - s.ptr) : NOT_FOUND;
}

/* memmem() first builds a table, which takes longer than searching a short text. It bounds the time on a long
 * one. */
size_t slice_find(struct slice s, struct slice needle)
{
    enum { SHORT_TEXT = 512 };
    if (needle.len <= 1)
        return needle.len ? slice_find_byte(s, needle.ptr[0]) : 0;
    if (s.len > SHORT_TEXT)
        return offset_in(s, memmem(s.ptr, s.len, needle.ptr, needle.len));
    size_t last = needle.len - 1;
    uint8_t head = (uint8_t)needle.ptr[0], tail = (uint8_t)needle.ptr[last];
    if (s.len < last + LANES) {
        for (size_t at = 0; at + last < s.len; at++)
            if ((uint8_t)s.ptr[at] == head && memcmp(s.ptr + at, needle.ptr, needle.len) == 0)
                return at;
        return NOT_FOUND;
    }
    for (size_t next = 0; next + last < s.len; next += LANES) {
        size_t at = next + last + LANES <= s.len ? next : s.len - last - LANES;
        lane_flags fits = (lanes_at(s.ptr + at) == head) & (lanes_at(s.ptr + at + last) == tail);
        for (unsigned mask = lanes_mask(fits); mask; mask &= mask - 1)
            if (memcmp(s.ptr + at + first_lane(mask), needle.ptr, last) == 0)
                return at + first_lane(mask);
    }
    return NOT_FOUND;
}

size_t slice_find_nocase(struct slice s, struct slice needle)
{
    if (needle.len == 0)
        return 0;
    size_t at = 0, last = needle.len - 1;
    uint8_t head = (uint8_t)needle.ptr[0] | CASE_BIT, tail = (uint8_t)needle.ptr[last] | CASE_BIT;
    for (; at + last + LANES <= s.len; at += LANES) {
        lane_flags fits =
            ((lanes_at(s.ptr + at) | CASE_BIT) == head) & ((lanes_at(s.ptr + at + last) | CASE_BIT) == tail);
        for (unsigned mask = lanes_mask(fits); mask; mask &= mask - 1)
            if (slice_equal_nocase(slice_at(s.ptr + at + first_lane(mask), needle.len), needle))
                return at + first_lane(mask);
    }
    for (; at + last < s.len; at++)
        if (slice_equal_nocase(slice_at(s.ptr + at, needle.len), needle))
            return at;
    return NOT_FOUND;
}

size_t slice_find_last_byte(struct slice s, char byte)
{
    return s.len ? offset_in(s, memrchr(s.ptr, byte, s.len)) : NOT_FOUND;
}

static bool is_word_at(struct slice words, size_t at, struct slice word)
{
    return (at == 0 || words.ptr[at - 1] == ' ') &&
           slice_equal_nocase(slice_at(words.ptr + at, word.len), word) &&
           slice_find_byte(word, ' ') == NOT_FOUND;
}

/* The list is not cut up: only where the first letter fits, and a space follows at the right distance, is it
 * read. */
bool slice_is_among(struct slice word, struct slice words)
{
    if (word.len == 0)
        return slice_starts_with(words, S(" ")) || slice_contains(words, S("  "));
    if (word.len > words.len)
        return false;
    size_t last = words.len - word.len;
    uint8_t first = (uint8_t)word.ptr[0] | CASE_BIT;
    for (size_t at = 0; last < LANES && at < last; at++)
        if (words.ptr[at + word.len] == ' ' && is_word_at(words, at, word))
            return true;
    for (size_t next = 0; last >= LANES && next < last; next += LANES) {
        size_t at = next + LANES <= last ? next : last - LANES;
        lane_flags fits =
            ((lanes_at(words.ptr + at) | CASE_BIT) == first) & (lanes_at(words.ptr + at + word.len) == ' ');
        for (unsigned mask = lanes_mask(fits); mask; mask &= mask - 1)
            if (is_word_at(words, at + first_lane(mask), word))
                return true;
    }
    return is_word_at(words, last, word);
}

struct slice slice_cut_line(struct slice *rest)
{
    struct slice line = slice_cut(rest, '\n');
    return slice_ends_with(line, S("\r")) ? slice_head(line, line.len - 1) : line;
}

struct slice slice_without_bom(struct slice s)
{
    slice_skip(&s, S("\xEF\xBB\xBF"));
    return s;
}

bool slice_to_u64(struct slice s, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < s.len; i++)
        if (!is_digit(s.ptr[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, (uint64_t)(s.ptr[i] - '0'), &sum))
            return false;
    *value = sum;
    return s.len > 0;
}
