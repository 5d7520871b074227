#include "core/base/json.h"

#include "core/base/allowance.h"
#include "core/base/json_lanes.h"
#include "core/base/utf8.h"

struct parser {
    struct arena *arena;
    const char *at, *end;
    size_t values, next_check;
    const char *problem;
};

static inline size_t plain_span(struct slice text)
{
    size_t at = 0;
    for (; at + LANES <= text.len; at += LANES) {
        unsigned special = lanes_mask(json_special_lanes(lanes_at(text.ptr + at)));
        if (special)
            return at + first_lane(special);
    }
    while (at < text.len && (uint8_t)text.ptr[at] >= 0x20 && text.ptr[at] != '"' && text.ptr[at] != '\\')
        at++;
    return at;
}

size_t json_plain_span(struct slice text)
{
    return plain_span(text);
}

static bool read_code_unit(struct slice escaped, uint32_t *unit)
{
    if (escaped.len < 6 || !slice_starts_with(escaped, S("\\u")))
        return false;
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        int digit = hex_value(escaped.ptr[i]);
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return true;
}

size_t json_read_escape(struct slice escaped, uint32_t *code_point)
{
    static const char meanings[128] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    if (escaped.len < 2 || escaped.ptr[0] != '\\' || (uint8_t)escaped.ptr[1] >= sizeof(meanings))
        return 0;
    *code_point = (uint8_t)meanings[(uint8_t)escaped.ptr[1]];
    if (*code_point)
        return 2;
    uint32_t high, low;
    if (!read_code_unit(escaped, &high))
        return 0;
    if (high >> 10 == 0xD800 >> 10 && read_code_unit(slice_from(escaped, 6), &low) &&
        low >> 10 == 0xDC00 >> 10) {
        *code_point = 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
        return 12;
    }
    *code_point = high >= 0xD800 && high <= 0xDFFF ? UTF8_REPLACEMENT : high;
    return 6;
}

static struct slice unread(const struct parser *p)
{
    return slice_at(p->at, (size_t)(p->end - p->at));
}

static bool refuse(struct parser *p, const char *problem)
{
    p->problem = p->at == p->end ? "the text ends too early" : problem;
    return false;
}

static bool take(struct parser *p, char byte)
{
    if (p->at == p->end || *p->at != byte)
        return false;
    p->at++;
    return true;
}

static inline void skip_space(struct parser *p)
{
    while (p->at < p->end && (uint8_t)*p->at <= ' ' && is_space(*p->at))
        p->at++;
}

static bool take_digits(struct parser *p)
{
    const char *start = p->at;
    while (p->at < p->end && is_digit(*p->at))
        p->at++;
    return p->at > start || refuse(p, "expected a digit");
}

static bool take_number(struct parser *p)
{
    take(p, '-');
    if ((!take(p, '0') && !take_digits(p)) || (take(p, '.') && !take_digits(p)))
        return false;
    if (!take(p, 'e') && !take(p, 'E'))
        return true;
    if (!take(p, '+'))
        take(p, '-');
    return take_digits(p);
}

/* The length of a start of `text` that holds only plain bytes and whole, common escapes. */
static size_t common_span(struct slice text)
{
    enum { STEP = 2 * LANES };
    size_t at = 0, in_escape = 0;
    for (; at + STEP <= text.len; at += STEP) {
        lanes low = lanes_at(text.ptr + at), high = lanes_at(text.ptr + at + LANES);
        uint64_t escaped = json_escaped_mask(lanes_pair_mask(low == '\\', high == '\\'), in_escape);
        uint64_t ends =
            lanes_pair_mask(json_control_lanes(low) | (low == '"'), json_control_lanes(high) | (high == '"'));
        uint64_t common = lanes_pair_mask(json_common_letter_lanes(low), json_common_letter_lanes(high));
        uint32_t stops = (uint32_t)((ends & ~escaped) | (escaped & ~common));
        if (stops)
            return at + first_lane(stops) - (escaped >> first_lane(stops) & 1);
        in_escape = escaped >> STEP;
    }
    return at - in_escape;
}

/* Goes on from the first escape of a string. */
static bool take_escaped_rest(struct parser *p)
{
    while (!take(p, '"')) {
        uint32_t code_point;
        size_t len = json_read_escape(unread(p), &code_point);
        if (len == 0)
            return refuse(p, "a string holds a control character or a bad escape");
        p->at += len;
        if (!slice_starts_with(unread(p), S("\\u"))) {
            p->at += common_span(unread(p));
            p->at += plain_span(unread(p));
        }
    }
    return true;
}

static inline bool take_string(struct parser *p, bool *is_plain)
{
    if (!take(p, '"'))
        return refuse(p, "expected a string in double quotes");
    p->at += plain_span(unread(p));
    *is_plain = take(p, '"');
    return *is_plain || take_escaped_rest(p);
}

static bool take_word(struct parser *p, struct slice word)
{
    if (!slice_starts_with(unread(p), word))
        return refuse(p, "expected a value");
    p->at += word.len;
    return true;
}

static bool take_key(struct parser *p, struct json *member)
{
    skip_space(p);
    const char *quote = p->at;
    if (!take_string(p, &member->key_is_plain))
        return false;
    member->key = slice_at(quote + 1, (size_t)(p->at - quote) - 2);
    skip_space(p);
    return take(p, ':') || refuse(p, "expected a colon");
}

static inline bool take_value(struct parser *p, struct json *value, unsigned depth);

/* Asked for every so many values. */
static bool may_grow(struct parser *p)
{
    enum { STEP = 1000 };
    p->next_check += STEP;
    if (p->values > JSON_MAX_VALUES)
        return refuse(p, "more than 4 million values");
    return allowance_covers(p->arena->held_bytes) || refuse(p, "more values than --max-memory has room for");
}

static bool take_children(struct parser *p, struct json *parent, unsigned depth)
{
    char closer = parent->type == JSON_OBJECT ? '}' : ']';
    if (depth == JSON_MAX_DEPTH)
        return refuse(p, "nested more than 256 deep");
    p->at++;
    skip_space(p);
    if (take(p, closer))
        return true;
    struct json **link = &parent->first;
    do {
        if (++p->values > p->next_check && !may_grow(p))
            return false;
        struct json *child = *link = arena_new(p->arena, struct json);
        link = &child->next;
        parent->count++;
        if ((parent->type == JSON_OBJECT && !take_key(p, child)) || !take_value(p, child, depth + 1))
            return false;
    } while (take(p, ','));
    return take(p, closer) || refuse(p, "expected a comma or a closing bracket");
}

__attribute__((always_inline)) static inline bool take_bare_value(struct parser *p, struct json *value,
                                                                  unsigned depth)
{
    switch (p->at < p->end ? *p->at : 0) {
    case '{':
    case '[':
        value->type = *p->at == '{' ? JSON_OBJECT : JSON_ARRAY;
        return take_children(p, value, depth);
    case '"':
        value->type = JSON_STRING;
        return take_string(p, &value->text_is_plain);
    case 't':
        value->type = JSON_TRUE;
        return take_word(p, S("true"));
    case 'f':
        value->type = JSON_FALSE;
        return take_word(p, S("false"));
    case '-':
    case '0' ... '9':
        value->type = JSON_NUMBER;
        return take_number(p);
    default:
        value->type = JSON_NULL;
        return take_word(p, S("null"));
    }
}

__attribute__((always_inline)) static inline bool take_value(struct parser *p, struct json *value,
                                                             unsigned depth)
{
    skip_space(p);
    const char *start = p->at;
    if (!take_bare_value(p, value, depth))
        return false;
    value->raw = slice_at(start, (size_t)(p->at - start));
    skip_space(p);
    return true;
}

static void explain(const struct parser *p, struct slice text, struct error *err)
{
    struct slice before = slice_at(text.ptr, (size_t)(p->at - text.ptr));
    size_t line = 1;
    for (size_t newline; (newline = slice_find_byte(before, '\n')) != NOT_FOUND; line++)
        before = slice_from(before, newline + 1);
    if (line > 1)
        error_set(err, "bad JSON at line %zu, column %zu: %s", line, before.len + 1, p->problem);
    else
        error_set(err, "bad JSON at column %zu: %s", before.len + 1, p->problem);
}

const struct json *json_parse(struct arena *arena, struct slice text, struct error *err)
{
    text = text.len ? slice_without_bom(text) : S("");
    struct parser p = {.arena = arena, .at = text.ptr, .end = text.ptr + text.len};
    struct json *root = arena_new(arena, struct json);
    if (take_value(&p, root, 0) && (p.at == p.end || refuse(&p, "text follows the value")))
        return root;
    if (err)
        explain(&p, text, err);
    return NULL;
}
