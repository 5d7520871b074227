#include "redact/ids/context.h"

enum { MAX_WORD_BYTES = 32, MAX_REACH_BYTES = 160 };

static const char business_words[] =
    "order orders booking reservation confirmation invoice ticket tracking shipment parcel flight sku item "
    "product part serial model isbn ean upc imei transaction ref reference case version build timestamp "
    "amount total balance price fee costs paid miles points phone call expires expiry expired issued";
static const char linking_words[] = "number no nr num id code is was";

enum { BUSINESS = 1, LINKING = 2 };

static void fill_leading_words(struct word_table *table)
{
    word_table_mark(table, business_words, BUSINESS);
    word_table_mark(table, linking_words, LINKING);
}

bool joins_previous(struct slice text, size_t start)
{
    char joiner = byte_at(text, start - 1), before = byte_at(text, start - 2);
    return joiner == '_' || joiner == '$' || (joiner == '-' && is_alnum(before)) ||
           (joiner == '.' && is_digit(before));
}

bool joins_next(struct slice text, size_t end)
{
    char joiner = byte_at(text, end), after = byte_at(text, end + 1);
    return is_alnum(joiner) || joiner == '_' || (joiner == '-' && is_alnum(after)) ||
           (joiner == '.' && is_digit(after));
}

static void add_word(struct context *c, struct slice word)
{
    if (word.len > MAX_WORD_BYTES || c->len + word.len >= sizeof(c->words))
        return;
    c->initials |= UINT32_C(1) << glyph_at(word, 0).folded % 32;
    c->starts[c->count++] = (uint8_t)c->len;
    for (size_t at = 0; at < word.len;) {
        struct glyph g = glyph_at(word, at);
        at += g.len;
        if (g.class != GLYPH_ACCENT)
            c->words[c->len++] = (char)(g.folded < 0x80 ? g.folded : '?');
    }
    c->words[c->len++] = ' ';
}

/* The word of a spaced script that ends last in `reach`; empty if there is none. */
static struct span last_word(struct slice reach)
{
    struct span word = {reach.len, reach.len};
    for (struct glyph g; word.end && !glyph_extends_word(g = glyph_before(reach, word.end));)
        word.end -= g.len;
    word.start = word.end;
    for (struct glyph g; word.start && glyph_extends_word(g = glyph_before(reach, word.start));)
        word.start -= g.len;
    return word;
}

static void read_before(struct context *c, struct slice reach)
{
    static struct word_table leading_words = {fill_leading_words};
    struct slice words[CONTEXT_BEFORE];
    size_t count = 0;
    bool adjacent = true;
    c->raw = reach;
    while (count < CONTEXT_BEFORE) {
        struct span span = last_word(reach);
        struct slice word = span_text(reach, span);
        if (word.len == 0)
            break;
        uint32_t sort = word_table_get(&leading_words, word);
        if (sort == BUSINESS || count_digits(word) > 1) {
            c->is_business = adjacent && !count_digits(word);
            c->raw = slice_from(c->raw, span.end);
            break;
        }
        adjacent = adjacent && sort == LINKING;
        words[count++] = word;
        reach.len = span.start;
    }
    while (count)
        add_word(c, words[--count]);
}

void context_read(struct context *c, struct slice text, struct span value)
{
    *c = (struct context){.words = " ", .len = 1};
    read_before(c, slice_between(text, value.start - min_size(value.start, MAX_REACH_BYTES), value.start));
    c->is_wide = !is_ascii(c->raw);
    /* "X1234567 is my passport number" */
    struct slice after = slice_between(text, value.end, value.end + MAX_REACH_BYTES);
    if (!slice_starts_with_nocase(after, S(" is my ")))
        return;
    struct span word = {0};
    for (int i = 0; i < CONTEXT_AFTER && next_word(after, &word); i++)
        add_word(c, span_text(after, word));
}

void mark_first_words(struct word_table *table, const char *cues)
{
    for (struct slice rest = slice_of(cues); rest.len;) {
        struct slice cue = slice_cut(&rest, '|');
        *word_table_put(table, slice_cut(&cue, ' ')) = true;
    }
}

bool context_may_have(const struct context *c, struct word_table *first_words)
{
    for (size_t i = 0; i < c->count; i++) {
        size_t end = i + 1 < c->count ? c->starts[i + 1] : c->len;
        if (word_table_get(first_words, slice_at(c->words + c->starts[i], end - 1 - c->starts[i])))
            return true;
    }
    return c->is_wide;
}

static bool has_cue(const struct context *c, struct slice cue)
{
    if (!is_alpha(cue.ptr[0]))
        return c->is_wide && slice_contains(c->raw, cue);
    if (!(c->initials >> cue.ptr[0] % 32 & 1))
        return false;
    for (size_t i = 0; i < c->count; i++) {
        struct slice rest = slice_at(c->words + c->starts[i], c->len - c->starts[i]);
        if (byte_at(rest, cue.len) == ' ' && rest.ptr[0] == cue.ptr[0] && slice_starts_with(rest, cue))
            return true;
    }
    return false;
}

bool context_has(const struct context *c, const char *cues)
{
    if (c->count == 0 && !c->is_wide)
        return false;
    for (struct slice rest = slice_of(cues); rest.len;)
        if (has_cue(c, slice_cut(&rest, '|')))
            return true;
    return false;
}
