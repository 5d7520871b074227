/* Pointer-and-length text. A slice borrows: whoever keeps one copies it. Letter case means ASCII. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct slice {
    const char *ptr; /* may be NULL when empty; not terminated */
    size_t len;
};

#define NOT_FOUND SIZE_MAX

/* A string literal as a value, and as an initialiser in a static table. */
#define S(literal) ((struct slice)S_INIT(literal))
// clang-format off
#define S_INIT(literal) {"" literal, sizeof(literal) - 1}
// clang-format on

/* The arguments for printf's "%.*s". */
#define FMT(s) (int)(s).len, (s).len ? (s).ptr : ""

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static inline bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static inline bool is_alpha(char c)
{
    return is_upper(c) || is_lower(c);
}

static inline bool is_alnum(char c)
{
    return is_alpha(c) || is_digit(c);
}

static inline bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline char to_lower(char c)
{
    return (char)(is_upper(c) ? c + ('a' - 'A') : c);
}

static inline char to_upper(char c)
{
    return (char)(is_lower(c) ? c - ('a' - 'A') : c);
}

/* The value of a hexadecimal digit, or -1. */
static inline int hex_value(char c)
{
    char lower = to_lower(c);
    return is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static inline struct slice slice_at(const void *ptr, size_t len)
{
    return (struct slice){ptr, len};
}

static inline struct slice slice_of(const char *text)
{
    return slice_at(text, text ? strlen(text) : 0);
}

/* The first `len` bytes, or all if there are fewer. */
static inline struct slice slice_head(struct slice s, size_t len)
{
    return slice_at(s.ptr, len < s.len ? len : s.len);
}

/* What follows the first `skip` bytes; empty if there are fewer. */
static inline struct slice slice_from(struct slice s, size_t skip)
{
    if (s.len == 0)
        return s;
    return skip < s.len ? slice_at(s.ptr + skip, s.len - skip) : slice_at(s.ptr + s.len, 0);
}

static inline struct slice slice_between(struct slice s, size_t start, size_t end)
{
    return slice_from(slice_head(s, end), start);
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool slice_starts_with(struct slice s, struct slice prefix)
{
    return slice_equal(slice_head(s, prefix.len), prefix);
}

static inline bool slice_ends_with(struct slice s, struct slice suffix)
{
    return s.len >= suffix.len && slice_equal(slice_from(s, s.len - suffix.len), suffix);
}

static inline bool slice_equal_nocase(struct slice a, struct slice b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (a.ptr[i] != b.ptr[i] && ((a.ptr[i] ^ b.ptr[i]) != 'a' - 'A' || !is_alpha(a.ptr[i])))
            return false;
    return true;
}

static inline bool slice_starts_with_nocase(struct slice s, struct slice prefix)
{
    return slice_equal_nocase(slice_head(s, prefix.len), prefix);
}

static inline bool slice_ends_with_nocase(struct slice s, struct slice suffix)
{
    return s.len >= suffix.len && slice_equal_nocase(slice_from(s, s.len - suffix.len), suffix);
}

int slice_compare(struct slice a, struct slice b);

/* Each returns an offset or NOT_FOUND. */
size_t slice_find(struct slice s, struct slice needle);
size_t slice_find_nocase(struct slice s, struct slice needle);
size_t slice_find_last_byte(struct slice s, char byte);

static inline size_t slice_find_byte(struct slice s, char byte)
{
    const char *found = s.len ? memchr(s.ptr, byte, s.len) : NULL;
    return found ? (size_t)(found - s.ptr) : NOT_FOUND;
}

static inline bool slice_contains(struct slice s, struct slice needle)
{
    return slice_find(s, needle) != NOT_FOUND;
}

/* Whether `word`, in any letter case, is one of the space-separated `words`. */
bool slice_is_among(struct slice word, struct slice words);

static inline bool slice_is_one_of(struct slice word, const char *words)
{
    return slice_is_among(word, slice_of(words));
}

/* Returns what precedes the first `separator` and leaves what follows it in `rest`. */
static inline struct slice slice_cut(struct slice *rest, char separator)
{
    struct slice before = slice_head(*rest, slice_find_byte(*rest, separator));
    *rest = slice_from(*rest, before.len + 1);
    return before;
}

/* The same for a line that ends in LF or CRLF. */
struct slice slice_cut_line(struct slice *rest);
/* Drops `prefix` from `s` if it is there. */
static inline bool slice_skip(struct slice *s, struct slice prefix)
{
    if (!slice_starts_with(*s, prefix))
        return false;
    *s = slice_from(*s, prefix.len);
    return true;
}

static inline struct slice slice_trim(struct slice s)
{
    while (s.len && is_space(s.ptr[0]))
        s = slice_from(s, 1);
    while (s.len && is_space(s.ptr[s.len - 1]))
        s.len--;
    return s;
}

struct slice slice_without_bom(struct slice s);

/* Decimal digits only, with no overflow. */
bool slice_to_u64(struct slice s, uint64_t *value);
