/* Words in any script, and the folded form under which two spellings of a value are equal. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/lanes.h"

struct span {
    size_t start, end;
};

static inline struct slice span_text(struct slice text, struct span span)
{
    return slice_at(text.ptr + span.start, span.end - span.start);
}

/* NUL outside the text, so that a scanner can look around without bounds checks. */
static inline char byte_at(struct slice text, size_t at)
{
    return (char)(at < text.len ? text.ptr[at] : '\0');
}

/* Unrolled, so that a literal set becomes a test of bits. */
static inline bool is_any_of(char c, const char *set)
{
    size_t len = strlen(set);
    if (!__builtin_constant_p(len)) {
        while (*set && *set != c)
            set++;
        return *set;
    }
    bool found = false;
#pragma GCC unroll 16
    for (size_t i = 0; i < len; i++)
        found |= set[i] == c;
    return found;
}

/* Where a run of ASCII letters, or of letters and digits, ends. A loop would mispredict each word's end. */
static inline size_t ascii_run_end(struct slice text, size_t at, bool with_digits)
{
    for (; text.len >= LANES && at <= text.len - LANES; at += LANES) {
        lanes bytes = lanes_at(text.ptr + at);
        lane_flags inside = (lanes)((bytes | 0x20) - 'a') < 26;
        if (with_digits)
            inside |= (lanes)(bytes - '0') < 10;
        size_t len = first_lane(~lanes_mask(inside));
        if (len < LANES)
            return at + len;
    }
    while (at < text.len && (is_alpha(text.ptr[at]) || (with_digits && is_digit(text.ptr[at]))))
        at++;
    return at;
}

enum glyph_class {
    GLYPH_SEPARATOR,
    GLYPH_DIGIT,
    GLYPH_LETTER,
    GLYPH_ACCENT,   /* combines with the letter before it, and folds to nothing */
    GLYPH_UNSPACED, /* a letter of a script that puts no spaces between words: a word by itself */
};

struct glyph {
    enum glyph_class class;
    uint8_t len; /* a byte that is not UTF-8 is a separator of its own */
    bool upper;
    uint32_t folded; /* in lower case, and without its accent if that leaves ASCII */
};

struct glyph wide_glyph_at(struct slice text, size_t at);

static inline struct glyph glyph_at(struct slice text, size_t at)
{
    char c = byte_at(text, at);
    if ((uint8_t)c >= 0x80)
        return wide_glyph_at(text, at);
    enum glyph_class class = is_alpha(c) ? GLYPH_LETTER : is_digit(c) ? GLYPH_DIGIT : GLYPH_SEPARATOR;
    return (struct glyph){class, 1, is_upper(c), (uint8_t)to_lower(c)};
}

struct glyph wide_glyph_before(struct slice text, size_t at);

/* The glyph that ends at `at`. */
static inline struct glyph glyph_before(struct slice text, size_t at)
{
    return (uint8_t)byte_at(text, at - 1) < 0x80 ? glyph_at(text, at - 1) : wide_glyph_before(text, at);
}

static inline bool glyph_is_letter(struct glyph g)
{
    return g.class == GLYPH_LETTER || g.class == GLYPH_ACCENT;
}

static inline bool glyph_extends_word(struct glyph g)
{
    return g.class == GLYPH_DIGIT || glyph_is_letter(g);
}

bool next_wide_word(struct slice text, size_t at, struct span *word);

/* Moves `word` to the next run of letters and digits after it. Start from a zeroed span. */
static inline bool next_word(struct slice text, struct span *word)
{
    size_t start = word->end;
    while (start < text.len && !is_alnum(text.ptr[start]) && (uint8_t)text.ptr[start] < 0x80)
        start++;
    if (start >= text.len)
        return false;
    size_t end = ascii_run_end(text, start, true);
    if ((uint8_t)byte_at(text, end) >= 0x80)
        return next_wide_word(text, start, word);
    *word = (struct span){start, end};
    return true;
}

/* The ASCII word that ends within a few bytes before `at`, or that starts within a few after it; or empty. */
struct span word_before(struct slice text, size_t at);
struct span word_after(struct slice text, size_t at);

size_t letters_end(struct slice text, size_t at);
size_t letters_start(struct slice text, size_t at);
bool has_letter(struct slice text);

static inline size_t digits_end(struct slice text, size_t at)
{
    while (is_digit(byte_at(text, at)))
        at++;
    return at;
}

static inline size_t skip_any_of(struct slice text, size_t at, const char *set)
{
    while (is_any_of(byte_at(text, at), set))
        at++;
    return at;
}

static inline size_t count_digits(struct slice text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += is_digit(text.ptr[i]);
    return count;
}

static inline bool is_ascii(struct slice text)
{
    if (text.len < 4)
        return text.len == 0 ||
               (uint8_t)(text.ptr[0] | text.ptr[text.len / 2] | text.ptr[text.len - 1]) < 0x80;
    uint32_t bits, more;
    memcpy(&bits, text.ptr + text.len - 4, 4);
    for (size_t at = 0; at + 4 <= text.len; at += 4) {
        memcpy(&more, text.ptr + at, 4);
        bits |= more;
    }
    return !(bits & 0x80808080);
}

/* Appends the letters and digits of `text`, folded. */
void fold(struct buffer *out, struct slice text);

uint32_t wide_bare_letter(uint32_t folded);

/* Folded, and without what capitals or a foreign keyboard drop: "Νίκος" is "ΝΙΚΟΣ", and "Yılmaz" "YILMAZ". */
static inline uint32_t bare_letter(struct glyph g)
{
    return g.folded < 0x80 ? g.folded : wide_bare_letter(g.folded);
}

/* As `fold`, to bare letters. */
void fold_bare(struct buffer *out, struct slice text);

enum letter_case { CASE_LOWER, CASE_TITLE, CASE_UPPER };

enum letter_case letter_case_of(struct slice word);
/* Appends a word that is given folded. */
void add_in_case(struct buffer *out, struct slice word, enum letter_case letter_case);
