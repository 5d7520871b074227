#include "redact/audit.h"

#include "core/base/json.h"
#include "core/base/lanes.h"
#include "core/base/overlap.h"
#include "core/base/utf8.h"
#include "core/wire/bedrock.h"
#include "core/wire/dialect.h"
#include "core/wire/sse.h"
#include "redact/novelty.h"

enum {
    MIN_VALUE_BYTES = 4,  /* shorter words turn up by chance, in ids and markup */
    MIN_JOINED_BYTES = 7, /* and shorter numbers as the two sides of a decimal point */
    MAX_VALUE_BYTES = 64, /* of a longer value only the start is looked for */
    MAX_JOINT_BYTES = 2,
    MIN_STRETCH_BYTES = 64,
    MIN_RECENT_BYTES = 1024,
};

/* In plain text, a joint may lie within a value, as in "555-0100", and a break may not. */
enum { JOINT = ' ', BREAK = '\n' };

/* `fits` has a lane for the separator before a value and for each of its first letters, and a bit in each
 * lane for a group of values. */
enum { GROUPS = 12, ALL_GROUPS = (1 << GROUPS) - 1 };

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

static bool is_punctuation(uint32_t c)
{
    return c < 0xC0 || (c >= 0x2000 && c < 0x2C00) || (c >= 0x3000 && c < 0x3005) || c >= 0x1F000;
}

/* ASCII in lower case, with a joint or a break for whatever is no letter or digit. */
static inline lanes plain_lanes(lanes c)
{
    lanes lower = c | 0x20;
    lanes letter = (lanes)(lower - 'a' < 26), digit = (lanes)(c - '0' < 10);
    lanes joint =
        (lanes)((c == ' ') | (c == '-') | (c == '.') | (c == '_') | (c == '(') | (c == ')') | (c == '+'));
    return ((letter | digit) & lower) | (joint & JOINT) | (~(letter | digit | joint) & BREAK);
}

/* Appends the escape or the character that starts `text`, and returns its length. */
static size_t add_decoded(struct buffer *out, struct slice text)
{
    uint32_t c = (uint8_t)text.ptr[0];
    bool is_byte = false;
    size_t len = c < 0x80 ? read_escape(text, &c, &is_byte) : utf8_decode(text, &c);
    if (len == 0 || (c >= 0x80 && !is_byte && is_punctuation(c)))
        buffer_add_byte(out, BREAK);
    else if (c < 0x80)
        buffer_add_byte(out, (char)plain_lanes((lanes){(uint8_t)c})[0]);
    else if (is_byte)
        buffer_add_byte(out, (char)c);
    else
        utf8_encode(out, c);
    return max_size(len, 1);
}

/* Words in lower case, a joint or a break for each other character, and a break at the end. */
static void make_plain(struct buffer *out, struct slice text)
{
    out->len = 0;
    while (text.len) {
        char padded[LANES + 1] = {0};
        const char *bytes = text.len > LANES ? text.ptr : memcpy(padded, text.ptr, text.len);
        lanes c = lanes_at(bytes), plain = plain_lanes(c);
        /* An escaped quote is by far the commonest escape, and is a break as it stands. */
        unsigned coded = lanes_mask((lane_flags)c | (c == '%') | (c == '&') |
                                    ((c == '\\') & (lanes_at(bytes + 1) != '"')));
        size_t len = coded ? first_lane(coded) : min_size(text.len, LANES);
        memcpy(buffer_reserve(out, LANES), &plain, LANES);
        out->len += len;
        text = slice_from(text, coded ? len + add_decoded(out, slice_from(text, len)) : len);
    }
    buffer_add_byte(out, BREAK);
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

static void note_fits(struct audit *a, const char *letters, bool may_be_joined)
{
    uint64_t group = UINT64_C(1) << (uint8_t)letters[0] % GROUPS;
    a->fits[JOINT] |= group;
    a->fits[BREAK] |= group;
    for (unsigned i = 0; i < MIN_VALUE_BYTES; i++) {
        uint64_t place = group << (i + 1) * GROUPS;
        a->fits[(uint8_t)letters[i]] |= place;
        if (i == 0 || !may_be_joined)
            continue;
        a->fits[JOINT] |= place;
        for (unsigned earlier = 1; earlier < i; earlier++) /* pushed here by joints */
            a->fits[(uint8_t)letters[earlier]] |= place;
    }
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
    bool may_be_joined = !one_word && len >= MIN_JOINED_BYTES;
    note_fits(a, letters, may_be_joined);
    map_put(&a->values, arena_copy(&a->arena, slice_at(letters, len)),
            may_be_joined ? &joined_mark : &one_word_mark);
}

/* Whether a value starts at `at`, which starts a word. If `forget` is set, it is looked for no more. */
static bool value_at(struct audit *a, const char *at, bool forget)
{
    char letters[MAX_VALUE_BYTES];
    bool joined = false, found = false;
    for (size_t len = 0, joints = 0; *at != BREAK && joints <= MAX_JOINT_BYTES && len < sizeof(letters);
         at++) {
        joints = *at == JOINT ? joints + 1 : 0;
        if (joints) {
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
    if (a->values.count == 0 || text.len < MIN_VALUE_BYTES)
        return false;
    make_plain(&a->plain, text);
    const char *plain = a->plain.ptr;
    uint64_t fitting = ALL_GROUPS; /* the start is as good as a separator */
    for (size_t at = 0, len = a->plain.len; at < len; at++) {
        fitting = (fitting << GROUPS | ALL_GROUPS) & a->fits[(uint8_t)plain[at]];
        if (fitting >> MIN_VALUE_BYTES * GROUPS && value_at(a, plain + at + 1 - MIN_VALUE_BYTES, forget) &&
            !forget)
            return true;
    }
    return false;
}

static bool search_events(struct audit *a, struct slice stream)
{
    AUTO_BUFFER struct buffer novelties = {0};
    buffer_reserve(&novelties, stream.len / 8);
    add_novelties(&novelties, stream);
    return search(a, buffer_slice(&novelties), false);
}

void audit_allow(struct audit *a, struct slice text)
{
    search(a, text, true);
}

/* Up to a comma that follows an object, so that a list is cut alike wherever it stands. */
static struct slice first_stretch(struct slice text)
{
    for (size_t at = MIN_STRETCH_BYTES; at < text.len;) {
        at += min_size(slice_find_byte(slice_from(text, at), '}'), text.len) + 1;
        if (at < text.len && text.ptr[at] == ',')
            return slice_head(text, at);
    }
    return text;
}

static bool search_new_stretches(struct audit *a, struct slice text)
{
    for (struct slice stretch; text.len >= MIN_VALUE_BYTES; text = slice_from(text, stretch.len)) {
        stretch = first_stretch(text);
        if (map_get(&a->clean, stretch))
            continue;
        if (search(a, stretch, false))
            return true;
        map_put(&a->clean, stretch, a);
    }
    return false;
}

/*
 * A model request repeats the one before it, and that much is known to be clean. No value and no escape has a
 * plain comma in it, so a text that is cut at commas hides nothing in the cuts.
 */
bool audit_finds(struct audit *a, struct slice text)
{
    if (a->values.count == 0)
        return false;
    if (slice_starts_with(text, S("data:")) || slice_starts_with(text, S("event:")))
        return search_events(a, text);
    if (text.len < MIN_RECENT_BYTES)
        return search_new_stretches(a, text);
    size_t known = 0, slot = a->recent_count % AUDIT_RECENT_TEXTS;
    for (size_t i = 0; i < AUDIT_RECENT_TEXTS; i++) {
        size_t shared = shared_start_len(a->recent[i], text);
        slot = shared > known && shared >= MIN_RECENT_BYTES ? i : slot;
        known = max_size(known, shared);
    }
    size_t comma = slice_find_last_byte(slice_head(text, known), ',');
    if (search_new_stretches(a, slice_from(text, comma == NOT_FOUND ? 0 : comma)))
        return true;
    a->recent[slot] = text;
    a->recent_count += known < MIN_RECENT_BYTES;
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
    map_free(&a->clean);
    buffer_free(&a->plain);
}
