/* Cuts text into the tokens that the model reads. train/tokens.py does the same for training. */
#include "redact/names/model.h"

enum { LATIN_END = 0x2B0 };

/* The table holds marks, and a stand-in for each class of token, beside its words. */
static const struct entry *entry_named(struct slice name)
{
    uint32_t key = KEY_START;
    for (size_t i = 0; i < name.len; i++)
        key = key_add(key, (uint8_t)name.ptr[i]);
    return entry_of(key);
}

static struct token token_of(enum token_type type, struct slice name, size_t start, size_t end)
{
    const struct entry *entry = entry_named(name);
    return (struct token){{start, end}, entry ? entry : entry_named(S("<*>")), type};
}

static bool word_goes_on(struct slice text, size_t at)
{
    return glyph_extends_word(glyph_at(text, at));
}

/* How many bytes at `at` tie a word to the next as one code: "a_b", "a.com", "gpt-4", "10:30". */
static size_t tie_len(struct slice text, size_t at)
{
    char c = byte_at(text, at);
    if (c == ' ')
        return 0;
    char next = byte_at(text, at + 1);
    size_t len = skip_any_of(text, at, "_/@=\\") - at;
    if ((c == '.' && (is_lower(next) || is_digit(next))) || (c == '-' && is_digit(next)) ||
        (is_digit(text.ptr[at - 1]) && is_any_of(c, "-:,")))
        len = 1;
    return len && word_goes_on(text, at + len) ? len : 0;
}

/* `at` is where a word ends. */
static size_t code_end(struct slice text, size_t at)
{
    for (size_t len; (len = tie_len(text, at));)
        for (at += len; word_goes_on(text, at);)
            at += glyph_at(text, at).len;
    if (byte_at(text, at) == ':' && slice_starts_with(slice_from(text, at), S("://")))
        while (at < text.len && !is_any_of(text.ptr[at], " \t\r\n"))
            at++;
    return at;
}

static struct token read_word(struct slice text, size_t start)
{
    struct glyph first = glyph_at(text, start);
    uint32_t key = KEY_START;
    size_t at = start, letters = 0, capitals = 0, digits = 0;
    for (struct glyph g; glyph_extends_word(g = glyph_at(text, at)); at += g.len) {
        if (g.class == GLYPH_ACCENT)
            continue;
        key = key_add(key, g.folded);
        letters++;
        capitals += g.upper;
        digits += g.class == GLYPH_DIGIT;
    }
    size_t end = code_end(text, at);
    if (first.class == GLYPH_DIGIT)
        return token_of(TOKEN_OTHER, S("<number>"), start, end);
    if (digits || end > at || letters > LONGEST_KEY)
        return token_of(TOKEN_OTHER, S("<code>"), start, end);
    if (first.folded >= LATIN_END)
        return token_of(TOKEN_SCRIPT, S("<script>"), start, end);
    int inner = capitals == first.upper ? 0 : capitals == letters ? 1 : -1;
    return (struct token){{start, end}, entry_of(key), TOKEN_WORD, first.upper, (int8_t)inner};
}

static struct token read_token(struct slice text, size_t at)
{
    while (at < text.len && (text.ptr[at] == ' ' || text.ptr[at] == '\t' || text.ptr[at] == '\r'))
        at++;
    if (at == text.len)
        return token_of(TOKEN_EDGE, S("<edge>"), at, at);
    struct glyph g = glyph_at(text, at);
    if (glyph_extends_word(g))
        return read_word(text, at);
    size_t end = at + g.len;
    if (g.class == GLYPH_UNSPACED) {
        while ((g = glyph_at(text, end)).class == GLYPH_UNSPACED)
            end += g.len;
        return token_of(TOKEN_SCRIPT, S("<script>"), at, end);
    }
    if (!word_goes_on(text, end))
        return token_of(TOKEN_OTHER, slice_between(text, at, end), at, end);
    if (is_any_of(text.ptr[at], "@#"))
        return token_of(TOKEN_OTHER, S("<handle>"), at, read_word(text, end).span.end);
    struct slice mark = slice_between(text, at, end);
    bool is_hyphen = mark.ptr[0] == '-';
    if (!(is_hyphen || mark.ptr[0] == '\'' || slice_equal(mark, S("’"))) ||
        !glyph_extends_word(glyph_before(text, at)))
        return token_of(TOKEN_OTHER, mark, at, end);
    struct token word = read_word(text, end);
    word.joined = is_hyphen ? 1 : -1;
    return word;
}

static void read_style(struct window *w)
{
    size_t loose = 0, tight = 0;
    char before = ' ';
    for (size_t at = 0; at < w->text.len; before = w->text.ptr[at++]) {
        char c = w->text.ptr[at];
        if (c > 'Z' || c == ' ')
            continue;
        w->cased |= is_upper(c) && !is_alnum(before);
        if (c == '@' || c == '#') {
            loose += before == ' ' && is_alpha(byte_at(w->text, at + 1));
        } else if (is_any_of(c, ",.!?") && (at + 1 == w->text.len || w->text.ptr[at + 1] == ' ')) {
            loose += before == ' ';
            tight += before != ' ';
        }
    }
    w->loose = loose > tight;
}

bool window_advance(struct window *w)
{
    size_t at = window_at(w, REACH)->span.end;
    w->centre++;
    w->ring[(w->centre + REACH) % COUNT_OF(w->ring)] = read_token(w->text, at);
    return window_at(w, 0)->type != TOKEN_EDGE;
}

void window_open(struct window *w, struct slice text)
{
    *w = (struct window){text};
    read_style(w);
    struct token edge = token_of(TOKEN_EDGE, S("<edge>"), 0, 0);
    for (size_t i = 0; i < COUNT_OF(w->ring); i++)
        w->ring[i] = edge;
    for (size_t i = 0; i < REACH; i++)
        window_advance(w);
}
