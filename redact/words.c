#include "redact/words.h"

#include "core/base/utf8.h"

#include <utf8proc.h>

enum { MAX_GAP_BYTES = 4, MAX_NEIGHBOUR_BYTES = 32, GREEK_START = 0x0370, CYRILLIC_END = 0x0530 };

/* Thai and Lao, Myanmar, Khmer, Chinese and Japanese; and Korean, which joins particles to its nouns. */
static bool is_unspaced(uint32_t c)
{
    return (c >= 0x0E00 && c <= 0x0EFF) || (c >= 0x1000 && c <= 0x109F) || (c >= 0x1780 && c <= 0x17FF) ||
           (c >= 0x2E80 && c <= 0x9FFF) || (c >= 0xAC00 && c <= 0xD7AF) || (c >= 0xF900 && c <= 0xFAFF) ||
           (c >= 0x20000 && c <= 0x3FFFF);
}

/* The letter under any accents. */
static uint32_t base_of(uint32_t letter)
{
    utf8proc_int32_t parts[4];
    utf8proc_ssize_t count =
        utf8proc_decompose_char((utf8proc_int32_t)letter, parts, COUNT_OF(parts), UTF8PROC_DECOMPOSE, NULL);
    return count > 0 && count <= (utf8proc_ssize_t)COUNT_OF(parts) ? (uint32_t)parts[0] : letter;
}

static uint32_t fold_letter(utf8proc_int32_t letter)
{
    uint32_t lower = (uint32_t)utf8proc_tolower(letter), base = base_of(lower);
    return base < 0x80 ? base : lower;
}

struct glyph wide_glyph_at(struct slice text, size_t at)
{
    uint32_t c;
    uint8_t len = (uint8_t)utf8_decode(slice_from(text, at), &c);
    if (len == 0)
        return (struct glyph){GLYPH_SEPARATOR, 1};
    if (c >= 0x0300 && c <= 0x036F)
        return (struct glyph){GLYPH_ACCENT, len};
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)c);
    bool is_variation_selector = c >= 0xFE00 && c <= 0xFE0F;
    if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_ND || is_variation_selector)
        return (struct glyph){GLYPH_SEPARATOR, len};
    return (struct glyph){is_unspaced(c) ? GLYPH_UNSPACED : GLYPH_LETTER, len,
                          category == UTF8PROC_CATEGORY_LU, fold_letter((utf8proc_int32_t)c)};
}

struct glyph wide_glyph_before(struct slice text, size_t at)
{
    size_t len = 1;
    while (len < 4 && ((uint8_t)byte_at(text, at - len) & 0xC0) == 0x80)
        len++;
    struct glyph g = glyph_at(text, at - len);
    return g.len == len ? g : (struct glyph){GLYPH_SEPARATOR, 1};
}

bool next_wide_word(struct slice text, size_t at, struct span *word)
{
    struct glyph g;
    for (; (g = glyph_at(text, at)).class == GLYPH_SEPARATOR; at += g.len)
        if (at >= text.len)
            return false;
    word->start = at;
    if (g.class == GLYPH_UNSPACED)
        at += g.len;
    else
        while (glyph_extends_word(g = glyph_at(text, at)))
            at += g.len;
    word->end = at;
    return true;
}

struct span word_before(struct slice text, size_t at)
{
    size_t end = at;
    while (end && at - end < MAX_GAP_BYTES && !is_alnum(text.ptr[end - 1]))
        end--;
    size_t start = end;
    while (start && end - start < MAX_NEIGHBOUR_BYTES && is_alnum(text.ptr[start - 1]))
        start--;
    return (struct span){start, end};
}

struct span word_after(struct slice text, size_t at)
{
    size_t start = at;
    while (start < text.len && start - at < MAX_GAP_BYTES && !is_alnum(text.ptr[start]))
        start++;
    size_t end = start;
    while (end - start < MAX_NEIGHBOUR_BYTES && is_alnum(byte_at(text, end)))
        end++;
    return (struct span){start, end};
}

size_t letters_end(struct slice text, size_t at)
{
    at = ascii_run_end(text, at, false);
    for (struct glyph g; glyph_is_letter(g = glyph_at(text, at));)
        at += g.len;
    return at;
}

size_t letters_start(struct slice text, size_t at)
{
    for (struct glyph g; glyph_is_letter(g = glyph_before(text, at));)
        at -= g.len;
    return at;
}

bool has_letter(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (is_alpha(text.ptr[i]) || (uint8_t)text.ptr[i] >= 0x80)
            return true;
    return false;
}

uint32_t wide_bare_letter(uint32_t folded)
{
    static const uint32_t pairs[][2] = {{U'ı', 'i'}, {U'ł', 'l'}, {U'ø', 'o'}, {U'đ', 'd'}, {U'ς', U'σ'}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == folded)
            return pairs[i][1];
    uint32_t base = base_of(folded);
    return base >= GREEK_START && base < CYRILLIC_END ? base : folded;
}

static inline void fold_letters(struct buffer *out, struct slice text, bool bare)
{
    for (size_t at = 0; at < text.len;) {
        struct glyph g = glyph_at(text, at);
        at += g.len;
        if (g.class == GLYPH_SEPARATOR || g.class == GLYPH_ACCENT)
            continue;
        if (g.folded < 0x80)
            buffer_add_byte(out, (char)g.folded);
        else if (bare && g.folded == U'ß')
            buffer_add(out, S("ss"));
        else
            utf8_encode(out, bare ? bare_letter(g) : g.folded);
    }
}

void fold(struct buffer *out, struct slice text)
{
    fold_letters(out, text, false);
}

void fold_bare(struct buffer *out, struct slice text)
{
    fold_letters(out, text, true);
}

enum letter_case letter_case_of(struct slice word)
{
    struct glyph g = glyph_at(word, 0);
    if (!g.upper)
        return g.class == GLYPH_UNSPACED ? CASE_TITLE : CASE_LOWER;
    for (size_t at = g.len; at < word.len; at += g.len) {
        g = glyph_at(word, at);
        if (g.class == GLYPH_LETTER && !g.upper)
            return CASE_TITLE;
    }
    return CASE_UPPER;
}

void add_in_case(struct buffer *out, struct slice word, enum letter_case letter_case)
{
    for (size_t at = 0; at < word.len;) {
        struct glyph g = glyph_at(word, at);
        if (g.class == GLYPH_LETTER && (letter_case == CASE_UPPER || (letter_case == CASE_TITLE && at == 0)))
            utf8_encode(out, (uint32_t)utf8proc_toupper((utf8proc_int32_t)g.folded));
        else
            buffer_add(out, slice_at(word.ptr + at, g.len));
        at += g.len;
    }
}
