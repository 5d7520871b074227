/* Cuts text into the tokens that the model reads. train/tokens.py does the same for training. */
#include "redact/names/model.h"

#include <pthread.h>

enum { LATIN_END = 0x2B0 };

/* The table holds marks, and a stand-in for each class of token, beside its words. */
static const struct entry *entry_named(struct slice name)
{
    uint32_t key = KEY_START;
    for (size_t i = 0; i < name.len; i++)
        key = key_add(key, (uint8_t)name.ptr[i]);
    return entry_of(key);
}

/* Looked up once, since a third of all tokens are of these. */
static struct {
    const struct entry *edge, *number, *code, *script, *handle, *unknown, *marks[0x80];
} stand_ins;

static const struct entry *entry_of_mark(struct slice mark)
{
    const struct entry *entry = entry_named(mark);
    return entry ? entry : stand_ins.unknown;
}

static void find_stand_ins(void)
{
    stand_ins.unknown = entry_named(S("<*>"));
    stand_ins.edge = entry_of_mark(S("<edge>"));
    stand_ins.number = entry_of_mark(S("<number>"));
    stand_ins.code = entry_of_mark(S("<code>"));
    stand_ins.script = entry_of_mark(S("<script>"));
    stand_ins.handle = entry_of_mark(S("<handle>"));
    for (size_t i = 0; i < COUNT_OF(stand_ins.marks); i++)
        stand_ins.marks[i] = entry_of_mark(slice_at(&(char){(char)i}, 1));
}

static struct token token_of(enum token_type type, const struct entry *entry, size_t start, size_t end)
{
    return (struct token){{start, end}, entry, type};
}

static struct token mark_at(struct slice text, size_t start, size_t end)
{
    uint8_t first = (uint8_t)text.ptr[start];
    const struct entry *entry =
        first < 0x80 ? stand_ins.marks[first] : entry_of_mark(slice_between(text, start, end));
    return token_of(TOKEN_OTHER, entry, start, end);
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

static inline void describe_word(struct token *t, uint32_t key, size_t capitals, size_t letters)
{
    struct listing listing = listing_of(key);
    t->entry = listing.entry;
    t->flags = listing.flags;
    t->inner = (int8_t)(capitals == t->capital ? 0 : capitals == letters ? 1 : -1);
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
        return token_of(TOKEN_OTHER, stand_ins.number, start, end);
    if (digits || end > at || letters > LONGEST_KEY)
        return token_of(TOKEN_OTHER, stand_ins.code, start, end);
    if (first.folded >= LATIN_END)
        return token_of(TOKEN_SCRIPT, stand_ins.script, start, end);
    struct token word = {{start, end}, .type = TOKEN_WORD, .capital = first.upper};
    describe_word(&word, key, capitals, letters);
    return word;
}

static struct token read_token(struct slice text, size_t at)
{
    while (at < text.len && (text.ptr[at] == ' ' || text.ptr[at] == '\t' || text.ptr[at] == '\r'))
        at++;
    if (at == text.len)
        return token_of(TOKEN_EDGE, stand_ins.edge, at, at);
    struct glyph g = glyph_at(text, at);
    if (glyph_extends_word(g))
        return read_word(text, at);
    size_t end = at + g.len;
    if (g.class == GLYPH_UNSPACED) {
        while ((g = glyph_at(text, end)).class == GLYPH_UNSPACED)
            end += g.len;
        return token_of(TOKEN_SCRIPT, stand_ins.script, at, end);
    }
    if (!word_goes_on(text, end))
        return mark_at(text, at, end);
    if (is_any_of(text.ptr[at], "@#"))
        return token_of(TOKEN_OTHER, stand_ins.handle, at, read_word(text, end).span.end);
    struct slice mark = slice_between(text, at, end);
    bool is_hyphen = mark.ptr[0] == '-';
    if (!(is_hyphen || mark.ptr[0] == '\'' || slice_equal(mark, S("’"))) ||
        !glyph_extends_word(glyph_before(text, at)))
        return mark_at(text, at, end);
    struct token word = read_word(text, end);
    word.joined = is_hyphen ? 1 : -1;
    return word;
}

static bool has_capitalised_word(struct slice text)
{
    for (size_t at = 0; at < text.len; at++)
        if (is_upper(text.ptr[at]) && !is_alnum(byte_at(text, at - 1)))
            return true;
    return false;
}

/* 1 if the byte at `at` is a mark that is written loosely, and -1 if it is one that is written as in print.
 */
static int looseness_at(struct slice text, size_t at)
{
    bool after_space = at == 0 || text.ptr[at - 1] == ' ';
    if (is_any_of(text.ptr[at], "@#"))
        return after_space && is_alpha(byte_at(text, at + 1));
    if (is_any_of(text.ptr[at], ",.!?") && (at + 1 == text.len || text.ptr[at + 1] == ' '))
        return after_space ? 1 : -1;
    return 0;
}

static bool is_loose(struct slice text)
{
    int64_t looseness = 0;
    size_t at = 0;
    for (; at + LANES <= text.len; at += LANES) {
        lanes b = lanes_at(text.ptr + at);
        lane_flags marks = (b == '@') | (b == '#') | (b == ',') | (b == '.') | (b == '!') | (b == '?');
        for (unsigned mask = lanes_mask(marks); mask; mask &= mask - 1)
            looseness += looseness_at(text, at + first_lane(mask));
    }
    for (; at < text.len; at++)
        looseness += looseness_at(text, at);
    return looseness > 0;
}

/* Most tokens are a word of ASCII letters after a space, which nothing ties to the next. False if not. */
static bool read_plain_word(struct slice text, size_t at, struct token *t)
{
    size_t start = at + 1, end = ascii_run_end(text, start, false);
    bool ends =
        byte_at(text, end) == ' ' || (is_any_of(byte_at(text, end), ",.") && byte_at(text, end + 1) == ' ');
    if (byte_at(text, at) != ' ' || !ends || end == start || end - start > LONGEST_KEY)
        return false;
    uint32_t key = KEY_START;
    size_t capitals = 0;
    for (size_t i = start; i < end; i++) {
        key = key_add(key, (uint8_t)text.ptr[i] | 0x20);
        capitals += text.ptr[i] <= 'Z';
    }
    *t = (struct token){{start, end}, .type = TOKEN_WORD, .capital = text.ptr[start] <= 'Z'};
    describe_word(t, key, capitals, end - start);
    return true;
}

bool window_advance(struct window *w)
{
    size_t at = window_at(w, REACH)->span.end;
    struct token *next = &w->ring[(++w->centre + REACH) % COUNT_OF(w->ring)];
    if (!read_plain_word(w->text, at, next))
        *next = read_token(w->text, at);
    return window_at(w, 0)->type != TOKEN_EDGE;
}

void window_open(struct window *w, struct slice text)
{
    static pthread_once_t found = PTHREAD_ONCE_INIT;
    pthread_once(&found, find_stand_ins);
    *w = (struct window){text, has_capitalised_word(text), is_loose(text)};
    struct token edge = token_of(TOKEN_EDGE, stand_ins.edge, 0, 0);
    for (size_t i = 0; i < COUNT_OF(w->ring); i++)
        w->ring[i] = edge;
    for (size_t i = 0; i < REACH; i++)
        window_advance(w);
}
