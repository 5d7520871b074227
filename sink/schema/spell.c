#include "sink/schema/spell.h"

#include "core/base/utf8.h"
#include "sink/schema/shape.h"

enum { ASCII = 128, MAX_NESTING = 32, MAX_STEPS = 32 * 1024 };

struct speller {
    struct buffer *out;
    uint64_t *random;
    size_t spare, steps, nesting;
};

struct letters {
    bool has[ASCII];
    uint32_t beyond; /* one that is not ASCII, or 0 */
};

static void add_range(struct letters *set, uint32_t first, uint32_t last)
{
    for (uint32_t c = first; c <= last && c < ASCII; c++)
        set->has[c] = true;
    if (last >= ASCII && !set->beyond)
        set->beyond = first > ASCII ? first : last;
}

static bool is_in_class(char c, char kind, struct slice property)
{
    if (kind != 'p')
        return kind == 'd' ? is_digit(c) : kind == 's' ? is_space(c) : is_alnum(c) || c == '_';
    if (slice_is_one_of(property, "Lu Ll"))
        return to_lower(property.ptr[1]) == 'u' ? is_upper(c) : is_lower(c);
    switch (property.len ? property.ptr[0] : 0) {
    case 'N':
        return is_digit(c);
    case 'Z':
        return c == ' ';
    case 'P':
        return c == '-' || c == '.';
    case 'S':
        return c == '+';
    case 'C':
    case 'M':
        return false;
    default:
        return is_alpha(c);
    }
}

/* Takes "\d", "\W", "\p{L}" or the like off `rest`. */
static bool take_class(struct slice *rest, struct letters *set)
{
    if (rest->len < 2 || rest->ptr[0] != '\\' || slice_find_byte(S("dDwWsSpP"), rest->ptr[1]) == NOT_FOUND)
        return false;
    char kind = rest->ptr[1];
    *rest = slice_from(*rest, 2);
    struct slice property = to_lower(kind) == 'p' && slice_skip(rest, S("{")) ? slice_cut(rest, '}') : S("");
    for (int c = 0; c < ASCII; c++)
        set->has[c] |= is_in_class((char)c, to_lower(kind), property) != is_upper(kind);
    return true;
}

static uint32_t take_hex(struct slice *rest, size_t digits)
{
    bool is_braced = slice_skip(rest, S("{"));
    uint32_t value = 0;
    for (size_t i = 0; i < (is_braced ? 6 : digits) && rest->len && hex_value(rest->ptr[0]) >= 0; i++) {
        value = value << 4 | (uint32_t)hex_value(rest->ptr[0]);
        *rest = slice_from(*rest, 1);
    }
    if (is_braced)
        slice_cut(rest, '}');
    return value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF) ? UTF8_REPLACEMENT : value;
}

static uint32_t take_letter(struct slice *rest)
{
    bool is_escaped = slice_skip(rest, S("\\"));
    uint32_t c = UTF8_REPLACEMENT;
    *rest = slice_from(*rest, rest->len ? max_size(utf8_decode(*rest, &c), 1) : 0);
    if (!is_escaped || c >= ASCII)
        return c;
    if (c == 'x' || c == 'u')
        return take_hex(rest, c == 'x' ? 2 : 4);
    size_t control = slice_find_byte(S("nrtfv0"), (char)c);
    return control == NOT_FOUND ? c : (uint32_t) "\n\r\t\f\v"[control];
}

static void read_set(struct slice inside, struct letters *set)
{
    bool is_negated = slice_skip(&inside, S("^"));
    while (inside.len) {
        if (take_class(&inside, set))
            continue;
        uint32_t first = take_letter(&inside), last = first;
        struct slice after = slice_from(inside, 1);
        if (inside.len > 1 && inside.ptr[0] == '-' && !take_class(&after, &(struct letters){0})) {
            inside = after;
            last = take_letter(&inside);
        }
        add_range(set, first, last);
    }
    for (size_t c = 0; is_negated && c < ASCII; c++)
        set->has[c] = !set->has[c];
    if (is_negated)
        set->beyond = 0xE9;
}

/* Letters and digits if it has any, and now and then whatever prints, for a lookahead that asks for it. */
static void spell_one_of(struct speller *s, const struct letters *set, bool is_plain)
{
    for (int tier = is_plain ? 0 : 1; tier < 3; tier++) {
        char choices[ASCII];
        size_t count = 0;
        for (int c = 0; c < ASCII; c++)
            if (set->has[c] && (tier == 0 ? is_alnum((char)c) : tier == 2 || (c >= ' ' && c <= '~')))
                choices[count++] = (char)c;
        if (count) {
            buffer_add_byte(s->out, choices[draw(s->random, count)]);
            return;
        }
    }
    utf8_encode(s->out, set->beyond);
}

static size_t set_length(struct slice text)
{
    size_t at = 1;
    while (at < text.len && text.ptr[at] != ']')
        at += text.ptr[at] == '\\' ? 2 : 1;
    return at + 1;
}

/* What precedes the first `end` that is outside all groups and sets. */
static struct slice cut_outside(struct speller *s, struct slice *rest, char end)
{
    size_t at = 0;
    for (size_t depth = 0; at < rest->len && (depth || rest->ptr[at] != end);) {
        char c = rest->ptr[at];
        depth += c == '(';
        depth -= c == ')' && depth;
        at += c == '\\' ? 2 : c == '[' ? set_length(slice_from(*rest, at)) : 1;
    }
    s->steps += at / 16;
    struct slice head = slice_head(*rest, at);
    *rest = slice_from(*rest, at + 1);
    return head;
}

struct atom {
    enum { NOTHING, LETTERS, GROUP } kind;
    struct letters letters;
    struct slice group;
};

static struct atom take_group(struct speller *s, struct slice *rest)
{
    struct slice inside = cut_outside(s, rest, ')');
    if (slice_skip(&inside, S("?"))) {
        bool is_named = slice_skip(&inside, S("<")) || slice_skip(&inside, S("P<"));
        if (slice_starts_with(inside, S("=")) || slice_starts_with(inside, S("!")))
            return (struct atom){.kind = NOTHING};
        slice_cut(&inside, is_named ? '>' : ':');
    }
    return (struct atom){.kind = GROUP, .group = inside};
}

static struct atom take_atom(struct speller *s, struct slice *rest)
{
    static const char *const anchors[] = {"^", "$", "\\b", "\\B", "\\A", "\\z", "\\Z"};
    struct atom atom = {.kind = LETTERS};
    for (size_t i = 0; i < COUNT_OF(anchors); i++)
        if (slice_skip(rest, slice_of(anchors[i])))
            return (struct atom){.kind = NOTHING};
    if (slice_skip(rest, S("(")))
        return take_group(s, rest);
    if (rest->ptr[0] == '[') {
        size_t len = set_length(*rest);
        read_set(slice_between(*rest, 1, len - 1), &atom.letters);
        *rest = slice_from(*rest, len);
        s->steps += len;
    } else if (slice_skip(rest, S("."))) {
        add_range(&atom.letters, '!', '~');
    } else if (!take_class(rest, &atom.letters)) {
        uint32_t c = take_letter(rest);
        add_range(&atom.letters, c, c);
    }
    return atom;
}

struct repeats {
    uint64_t least, most;
};

static struct repeats take_repeats(struct slice *rest)
{
    struct repeats r = {1, 1};
    if (slice_skip(rest, S("*")))
        r = (struct repeats){0, UINT64_MAX};
    else if (slice_skip(rest, S("+")))
        r.most = UINT64_MAX;
    else if (slice_skip(rest, S("?")))
        r.least = 0;
    else {
        struct slice after = *rest;
        struct slice bounds = slice_skip(&after, S("{")) ? slice_cut(&after, '}') : S("");
        bool is_range = slice_contains(bounds, S(","));
        if (!slice_to_u64(slice_cut(&bounds, ','), &r.least))
            return (struct repeats){1, 1};
        if (!slice_to_u64(bounds, &r.most))
            r.most = is_range ? UINT64_MAX : r.least;
        *rest = after;
    }
    slice_skip(rest, S("?"));
    return r;
}

static void spell_alternatives(struct speller *s, struct slice pattern, bool is_plain);

static void spell_sequence(struct speller *s, struct slice rest, bool is_plain)
{
    while (rest.len && s->steps++ < MAX_STEPS) {
        struct atom atom = take_atom(s, &rest);
        struct repeats r = take_repeats(&rest);
        for (uint64_t i = 0; atom.kind != NOTHING && i < r.most && s->steps++ < MAX_STEPS; i++) {
            size_t start = s->out->len, spare = s->spare;
            if (i >= r.least && !spare)
                break;
            if (atom.kind == GROUP)
                spell_alternatives(s, atom.group, is_plain);
            else
                spell_one_of(s, &atom.letters, is_plain);
            if (i >= r.least)
                s->spare = spare - min_size(spare, max_size(s->out->len - start, 1));
        }
    }
}

static void spell_alternatives(struct speller *s, struct slice pattern, bool is_plain)
{
    if (s->nesting == MAX_NESTING)
        return;
    struct slice chosen = {0};
    for (size_t seen = 1; pattern.len; seen++) {
        struct slice alternative = cut_outside(s, &pattern, '|');
        if (draw(s->random, seen) == 0)
            chosen = alternative;
    }
    s->nesting++;
    spell_sequence(s, chosen, is_plain);
    s->nesting--;
}

size_t spell_pattern(struct buffer *out, struct slice pattern, size_t spare, uint64_t *random)
{
    struct speller s = {.out = out, .random = random, .spare = spare};
    spell_alternatives(&s, pattern, !slice_contains(pattern, S("(?=")) || draw(random, 2));
    return s.steps;
}
