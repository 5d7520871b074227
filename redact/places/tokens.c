#include "redact/places/tokens.h"

#include <utf8proc.h>

enum { MAX_GAP_BYTES = 8, MAX_WORD_BYTES = 64, MAX_INITIALS_BYTES = 2 };

static bool is_abbreviation(struct slice word)
{
    return (word.len <= MAX_INITIALS_BYTES && has_letter(word) && !(terms_of(word) & TERM_STOP)) ||
           slice_is_one_of(word,
                           "no apt apto ste blk bldg ave avda blvd str jln krt rkp cad mah aqq ctra gen "
                           "jend prof tel mob ул вул") ||
           slice_equal(word, S("Λεωφ")) || slice_equal(word, S("Nám")) ||
           slice_ends_with_nocase(word, S("str"));
}

static enum gap gap_between(struct slice text, struct span left, struct span right)
{
    struct slice gap = slice_between(text, left.end, right.start);
    if (gap.len == 1 && gap.ptr[0] == ' ')
        return GAP_SPACE;
    if (gap.len == 0 || (gap.len == 1 && is_any_of(gap.ptr[0], "-/'")) || slice_equal(gap, S("’")))
        return GAP_JOINED;
    enum gap widest = GAP_SPACE;
    bool abbreviated =
        gap.ptr[0] == '.' && (byte_at(gap, 1) == ',' || is_abbreviation(span_text(text, left)));
    for (size_t i = abbreviated; i < gap.len; i++) {
        char c = gap.ptr[i];
        enum gap kind = is_any_of(c, " \t#\xc2\xa0\xb0\xba") ? GAP_SPACE
                        : c == ','                           ? GAP_COMMA
                        : is_any_of(c, "\r\n")               ? GAP_LINE
                        : is_any_of(c, ".!?")                ? GAP_STOP
                                                             : GAP_MARK;
        widest = kind > widest ? kind : widest;
    }
    return widest;
}

struct token token_of(struct slice text, struct span word)
{
    struct slice letters = span_text(text, word);
    bool numeric = is_digit(byte_at(letters, 0));
    return (struct token){.span = word,
                          .text = letters,
                          .terms = numeric ? 0 : terms_of(letters),
                          .upper = glyph_at(letters, 0).upper,
                          .numeric = numeric};
}

static struct token no_token(size_t at)
{
    return (struct token){.span = {at, at}, .text = S(""), .gap = GAP_END};
}

struct token token_after(struct slice text, struct span word)
{
    struct span next = word;
    if (!next_word(slice_head(text, word.end + MAX_GAP_BYTES + MAX_WORD_BYTES), &next) ||
        next.start - word.end > MAX_GAP_BYTES || next.end - next.start >= MAX_WORD_BYTES)
        return no_token(word.end);
    struct token token = token_of(text, next);
    token.gap = gap_between(text, word, next);
    return token;
}

struct token token_before(struct slice text, struct span word)
{
    struct glyph g;
    size_t end = word.start;
    for (; (g = glyph_before(text, end)).class == GLYPH_SEPARATOR; end -= g.len)
        if (end == 0 || word.start - end >= MAX_GAP_BYTES)
            return no_token(word.start);
    size_t start = end - g.len;
    for (bool spaced = g.class != GLYPH_UNSPACED; spaced && glyph_extends_word(g = glyph_before(text, start));
         start -= g.len)
        if (end - start >= MAX_WORD_BYTES)
            return no_token(word.start);
    struct token token = token_of(text, (struct span){start, end});
    token.gap = gap_between(text, token.span, word);
    return token;
}

size_t surrogate_end(const struct scan *s, size_t at, enum kind kind)
{
    size_t end = 0;
    if (!s->k->listed.count || !s->k->has[kind])
        return 0;
    struct trie_walk walk = trie_walk_from(&s->k->wholes, s->text, at);
    for (const struct value *v; (v = trie_next(&walk));)
        end = v->kind == kind && value_is_surrogate(v) ? walk.at : end;
    return end;
}

bool touches_surrogate(const struct scan *s, struct span span)
{
    struct slice text = slice_head(s->text, span.end);
    for (struct span word = {.end = span.start}; s->k->listed.count && next_word(text, &word);)
        if (surrogate_end(s, word.start, KIND_STREET) || surrogate_end(s, word.start, KIND_POSTCODE))
            return true;
    /* One that is too short to spread must be looked up. */
    struct slice first = slice_between(text, span.start, digits_end(text, span.start));
    const struct value *v =
        s->k->listed.count && first.len == 4 ? knowledge_find(s->k, FAMILY_WHOLE, first) : NULL;
    return value_is_surrogate(v) && v->kind == KIND_POSTCODE;
}

static bool follows_currency(struct slice text, size_t start)
{
    start -= byte_at(text, start - 1) == ' ';
    struct glyph g = glyph_before(text, start);
    if (g.len == 1)
        return byte_at(text, start - 1) == '$';
    utf8proc_int32_t sign;
    utf8proc_iterate((const uint8_t *)text.ptr + start - g.len, g.len, &sign);
    return utf8proc_category(sign) == UTF8PROC_CATEGORY_SC;
}

bool number_continues_before(struct slice text, size_t start)
{
    char joiner = byte_at(text, start - 1), before = byte_at(text, start - 2);
    return joiner == '_' || (joiner == '-' && is_alnum(before)) ||
           (is_any_of(joiner, ".:") && is_digit(before)) ||
           (joiner == ',' && is_digit(before) && digits_end(text, start) - start <= 3) ||
           follows_currency(text, start);
}

bool number_continues_after(struct slice text, size_t end)
{
    char joiner = byte_at(text, end), after = byte_at(text, end + 1);
    return is_alpha(joiner) || is_any_of(joiner, "_%") || (joiner == '-' && is_alnum(after)) ||
           (is_any_of(joiner, ".:") && is_digit(after)) ||
           (joiner == ',' && is_digit(after) && !is_digit(byte_at(slice_head(text, end + 5), end + 4)) &&
            is_digit(byte_at(text, end + 2)));
}
