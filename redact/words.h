/* Words in any script, and the folded form under which two spellings of a value are equal. */
#pragma once

#include "core/base/buffer.h"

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

static inline bool is_any_of(char c, const char *set)
{
    while (*set && *set != c)
        set++;
    return *set;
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

/* The glyph that ends at `at`. */
struct glyph glyph_before(struct slice text, size_t at);

static inline bool glyph_is_letter(struct glyph g)
{
    return g.class == GLYPH_LETTER || g.class == GLYPH_ACCENT;
}

static inline bool glyph_extends_word(struct glyph g)
{
    return g.class == GLYPH_DIGIT || glyph_is_letter(g);
}

/* Moves `word` to the next run of letters and digits after it. Start from a zeroed span. */
bool next_word(struct slice text, struct span *word);
/* The ASCII word that ends within a few bytes before `at`, or that starts within a few after it; or empty. */
struct span word_before(struct slice text, size_t at);
struct span word_after(struct slice text, size_t at);

size_t letters_end(struct slice text, size_t at);
size_t letters_start(struct slice text, size_t at);
size_t digits_end(struct slice text, size_t at);
size_t skip_any_of(struct slice text, size_t at, const char *set);
size_t count_digits(struct slice text);
bool has_letter(struct slice text);

/* Appends the letters and digits of `text`, folded. */
void fold(struct buffer *out, struct slice text);

enum letter_case { CASE_LOWER, CASE_TITLE, CASE_UPPER };

enum letter_case letter_case_of(struct slice word);
/* Appends a word that is given folded. */
void add_in_case(struct buffer *out, struct slice word, enum letter_case letter_case);
