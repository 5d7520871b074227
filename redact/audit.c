#include "redact/audit.h"

#include "core/base/json.h"
#include "core/base/utf8.h"
#include "core/wire/bedrock.h"
#include "core/wire/dialect.h"
#include "core/wire/sse.h"

enum {
    MIN_VALUE_BYTES = 4,  /* shorter words turn up by chance, in ids and markup */
    MIN_JOINED_BYTES = 7, /* and shorter numbers as the two sides of a decimal point */
    MAX_VALUE_BYTES = 64, /* of a longer value only the start is looked for */
    MAX_JOINT_BYTES = 2,
    OVERLAP_BYTES = 1024, /* more than a value can take, however it is escaped */
};

/* In plain text, a joint may lie within a value, as in "555-0100", and a break may not. */
enum { JOINT = ' ', BREAK = '\n' };

static char one_word_mark, joined_mark;

/* Reads `digits` hexadecimal digits after `skip` bytes, and returns the length of the whole, or 0. */
static size_t read_hex(struct slice text, size_t skip, size_t digits, uint32_t *value)
{
    *value = 0;
    for (size_t i = skip; i < skip + digits; i++) {
        if (i >= text.len || hex_value(text.ptr[i]) < 0)
            return 0;
        *value = *value * 16 + (uint32_t)hex_value(text.ptr[i]);
    }
    return skip + digits;
}

static size_t read_entity(struct slice text, uint32_t *code_point)
{
    size_t end = slice_find_byte(slice_head(text, 10), ';');
    if (end == NOT_FOUND || end < 3)
        return 0;
    uint64_t number = ' ';
    if (slice_starts_with_nocase(text, S("&#x")))
        return read_hex(text, 3, end - 3, code_point) && *code_point <= 0x10FFFF ? end + 1 : 0;
    if (text.ptr[1] == '#' ? !slice_to_u64(slice_between(text, 2, end), &number) || number > 0x10FFFF
                           : !slice_is_one_of(slice_between(text, 1, end), "amp apos gt lt nbsp quot"))
        return 0;
    *code_point = (uint32_t)number;
    return end + 1;
}

/* Any number of backslashes, and any number of "25" after a percent sign, are one escape escaped again. */
static size_t read_escape(struct slice text, uint32_t *code_point, bool *is_byte)
{
    size_t at = 1, len;
    if (text.ptr[0] == '&')
        return read_entity(text, code_point);
    if (text.ptr[0] == '%') {
        while (slice_starts_with(slice_from(text, at), S("25")) && read_hex(text, at + 2, 2, code_point))
            at += 2;
        *is_byte = !slice_starts_with(slice_from(text, at), S("u"));
        return *is_byte ? read_hex(text, at, 2, code_point) : read_hex(text, at + 1, 4, code_point);
    }
    while (at < text.len && text.ptr[at] == '\\')
        at++;
    struct slice escape = slice_from(text, at - 1);
    if ((len = json_read_escape(escape, code_point)) ||
        (slice_starts_with(escape, S("\\x")) && (len = read_hex(escape, 2, 2, code_point))))
        return at - 1 + len;
    *code_point = '\\';
    return at;
}

static void add_separator(struct buffer *out, char c, size_t *run)
{
    bool may_join = ++*run <= MAX_JOINT_BYTES &&
                    (c == ' ' || c == '-' || c == '.' || c == '_' || c == '(' || c == ')' || c == '+');
    if (*run == 1)
        buffer_add_byte(out, JOINT);
    if (!may_join)
        out->ptr[out->len - 1] = BREAK;
}

static bool is_punctuation(uint32_t c)
{
    return c < 0xC0 || (c >= 0x2000 && c < 0x2C00) || (c >= 0x3000 && c < 0x3005) || c >= 0x1F000;
}

/* Words in lower case with one joint or break between them, and one after the last. */
static void make_plain(struct buffer *out, struct slice text)
{
    size_t run = 0;
    out->len = 0;
    while (text.len) {
        char *room = buffer_reserve(out, text.len);
        size_t len = 0;
        for (; len < text.len && is_alnum(text.ptr[len]); len++)
            room[len] = to_lower(text.ptr[len]);
        out->len += len;
        run = len ? 0 : run;
        if (len == text.len)
            break;
        text = slice_from(text, len);
        uint32_t c = (uint8_t)text.ptr[0];
        bool is_byte = false;
        len = c == '\\' || c == '%' || c == '&' ? read_escape(text, &c, &is_byte)
              : c < 0x80                        ? 1
                                                : utf8_decode(text, &c);
        c = len ? c : '!';
        text = slice_from(text, max_size(len, 1));
        if (c < 0x80 ? !is_alnum((char)c) : !is_byte && is_punctuation(c)) {
            add_separator(out, (char)(c < 0x80 ? c : '!'), &run);
            continue;
        }
        run = 0;
        if (c < 0x80 || is_byte)
            buffer_add_byte(out, to_lower((char)c));
        else
            utf8_encode(out, c);
    }
    add_separator(out, BREAK, &run);
}

static uint32_t opening_of(const char *start)
{
    return ((uint8_t)start[0] * 961U + (uint8_t)start[1] * 31U + (uint8_t)start[2] +
            (uint8_t)start[3] * 4099U) %
           AUDIT_FILTER_BITS;
}

static bool is_separator(char c)
{
    return c == JOINT || c == BREAK;
}

void audit_add(struct audit *a, struct slice value, bool one_word)
{
    make_plain(&a->plain, value);
    char letters[MAX_VALUE_BYTES];
    size_t len = 0;
    for (size_t i = 0; i < a->plain.len && len < sizeof(letters); i++)
        if (!is_separator(a->plain.ptr[i]))
            letters[len++] = a->plain.ptr[i];
    if (len < MIN_VALUE_BYTES)
        return;
    uint32_t opening = opening_of(letters);
    a->openings[opening / 8] |= (uint8_t)(1U << opening % 8);
    map_put(&a->values, arena_copy(&a->arena, slice_at(letters, len)),
            one_word || len < MIN_JOINED_BYTES ? &one_word_mark : &joined_mark);
}

/* Whether a value starts at `at`, which starts a word. If `forget` is set, it is looked for no more. */
static bool value_at(struct audit *a, const char *at, bool forget)
{
    char letters[MAX_VALUE_BYTES];
    bool joined = false, found = false;
    for (size_t len = 0; *at != BREAK && len < sizeof(letters); at++) {
        if (*at == JOINT) {
            joined = true;
            continue;
        }
        letters[len++] = *at;
        if (len == MIN_VALUE_BYTES && !(a->openings[opening_of(letters) / 8] >> opening_of(letters) % 8 & 1))
            return false;
        if (len < MIN_VALUE_BYTES || (!is_separator(at[1]) && len < sizeof(letters)))
            continue;
        const char *mark = map_get(&a->values, slice_at(letters, len));
        if (!mark || (joined && mark == &one_word_mark))
            continue;
        found = true;
        if (forget)
            map_remove(&a->values, slice_at(letters, len));
    }
    return found;
}

static bool search(struct audit *a, struct slice text, bool forget)
{
    if (a->values.count == 0)
        return false;
    make_plain(&a->plain, text);
    const char *plain = a->plain.ptr;
    for (size_t at = 0; at < a->plain.len; at++)
        if ((at == 0 || is_separator(plain[at - 1])) && !is_separator(plain[at]) &&
            value_at(a, plain + at, forget) && !forget)
            return true;
    return false;
}

void audit_allow(struct audit *a, struct slice text)
{
    search(a, text, true);
}

static size_t shared_start(struct slice a, struct slice b)
{
    size_t len = 0;
    while (len + OVERLAP_BYTES <= min_size(a.len, b.len) &&
           memcmp(a.ptr + len, b.ptr + len, OVERLAP_BYTES) == 0)
        len += OVERLAP_BYTES;
    return len;
}

/* A model request repeats the one before it, and that much is known to be clean. */
bool audit_finds(struct audit *a, struct slice text)
{
    size_t known = 0, slot = a->recent_count % AUDIT_RECENT_TEXTS;
    for (size_t i = 0; i < AUDIT_RECENT_TEXTS; i++) {
        size_t shared = shared_start(a->recent[i], text);
        slot = shared > known ? i : slot;
        known = max_size(known, shared);
    }
    size_t start = known > OVERLAP_BYTES ? known - OVERLAP_BYTES : 0;
    while (start > 0 && text.ptr[start] != ' ' && text.ptr[start] != ',')
        start--;
    if (search(a, slice_from(text, start), false))
        return true;
    if (text.len > 2 * OVERLAP_BYTES) {
        a->recent[slot] = text;
        a->recent_count += known == 0;
    }
    return false;
}

bool audit_finds_in_stream(struct audit *a, const struct message *response)
{
    bool is_framed = message_is_bedrock_stream(response);
    if (a->values.count == 0 || !(is_framed || message_is_event_stream(response)))
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct bedrock_event event;
    for (struct slice rest = response->body; is_framed && bedrock_next_event(&scratch, &rest, &event);)
        if (event.base64 && search(a, event.json, false))
            return true;
    struct model_reply reply = model_reply_read(&scratch, response);
    EACH (tool, reply.tools)
        if (search(a, tool->arguments, false))
            return true;
    return search(a, reply.text, false);
}

void audit_free(struct audit *a)
{
    arena_free(&a->arena);
    map_free(&a->values);
    buffer_free(&a->plain);
}
