#include "redact/ids/context.h"

/* The reach is counted in words, which a surrogate does not change as it does bytes. */
enum { WORDS_BEFORE = 7, WORDS_AFTER = 5, MAX_WORD_BYTES = 32, MAX_REACH_BYTES = 160 };

static const char business_words[] =
    "order orders booking reservation confirmation invoice ticket tracking shipment parcel flight sku item "
    "product part serial model isbn ean upc imei transaction ref reference case version build timestamp "
    "amount total balance price fee costs paid miles points phone call expires expiry expired issued";
static const char linking_words[] = "number no nr num id code is was";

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
    struct slice words[WORDS_BEFORE];
    size_t count = 0;
    bool adjacent = true;
    c->raw = reach;
    while (count < WORDS_BEFORE) {
        struct span span = last_word(reach);
        struct slice word = span_text(reach, span);
        if (word.len == 0)
            break;
        if (count_digits(word) > 1 || (word.len > 2 && slice_is_one_of(word, business_words))) {
            c->is_business = adjacent && !count_digits(word);
            c->raw = slice_from(c->raw, span.end);
            break;
        }
        adjacent = adjacent && slice_is_one_of(word, linking_words);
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
    /* "X1234567 is my passport number" */
    struct slice after = slice_between(text, value.end, value.end + MAX_REACH_BYTES);
    if (!slice_starts_with_nocase(after, S(" is my ")))
        return;
    struct span word = {0};
    for (int i = 0; i < WORDS_AFTER && next_word(after, &word); i++)
        add_word(c, span_text(after, word));
}

static bool has_phrase(struct slice words, struct slice phrase)
{
    for (size_t at = 0; at + phrase.len + 1 < words.len; at++)
        if (words.ptr[at] == ' ' && words.ptr[at + phrase.len + 1] == ' ' &&
            slice_starts_with(slice_from(words, at + 1), phrase))
            return true;
    return false;
}

bool context_has(const struct context *c, const char *cues)
{
    for (struct slice rest = slice_of(cues); rest.len && c->len + c->raw.len > 1;) {
        struct slice cue = slice_cut(&rest, '|');
        if (is_alpha(cue.ptr[0]) && !(c->initials >> cue.ptr[0] % 32 & 1))
            continue;
        if (is_alpha(cue.ptr[0]) ? has_phrase(slice_at(c->words, c->len), cue) : slice_contains(c->raw, cue))
            return true;
    }
    return false;
}
