#include "core/base/slice.h"

bool slice_equal_nocase(struct slice a, struct slice b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (to_lower(a.ptr[i]) != to_lower(b.ptr[i]))
            return false;
    return true;
}

bool slice_starts_with_nocase(struct slice s, struct slice prefix)
{
    return slice_equal_nocase(slice_head(s, prefix.len), prefix);
}

bool slice_ends_with_nocase(struct slice s, struct slice suffix)
{
    return s.len >= suffix.len && slice_equal_nocase(slice_from(s, s.len - suffix.len), suffix);
}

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

size_t slice_find(struct slice s, struct slice needle)
{
    if (needle.len == 0)
        return 0;
    return s.len ? offset_in(s, memmem(s.ptr, s.len, needle.ptr, needle.len)) : NOT_FOUND;
}

size_t slice_find_nocase(struct slice s, struct slice needle)
{
    for (size_t at = 0; at + needle.len <= s.len; at++)
        if (slice_starts_with_nocase(slice_from(s, at), needle))
            return at;
    return NOT_FOUND;
}

size_t slice_find_byte(struct slice s, char byte)
{
    return s.len ? offset_in(s, memchr(s.ptr, byte, s.len)) : NOT_FOUND;
}

size_t slice_find_last_byte(struct slice s, char byte)
{
    return s.len ? offset_in(s, memrchr(s.ptr, byte, s.len)) : NOT_FOUND;
}

bool slice_is_one_of(struct slice word, const char *words)
{
    for (struct slice rest = slice_of(words); rest.len;)
        if (slice_equal_nocase(slice_cut(&rest, ' '), word))
            return true;
    return false;
}

struct slice slice_cut(struct slice *rest, char separator)
{
    struct slice before = slice_head(*rest, slice_find_byte(*rest, separator));
    *rest = slice_from(*rest, before.len + 1);
    return before;
}

struct slice slice_cut_line(struct slice *rest)
{
    struct slice line = slice_cut(rest, '\n');
    return slice_ends_with(line, S("\r")) ? slice_head(line, line.len - 1) : line;
}

bool slice_skip(struct slice *s, struct slice prefix)
{
    if (!slice_starts_with(*s, prefix))
        return false;
    *s = slice_from(*s, prefix.len);
    return true;
}

struct slice slice_trim(struct slice s)
{
    while (s.len && is_space(s.ptr[0]))
        s = slice_from(s, 1);
    while (s.len && is_space(s.ptr[s.len - 1]))
        s.len--;
    return s;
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
