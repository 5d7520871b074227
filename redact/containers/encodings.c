#include "redact/containers/encodings.h"

#include "core/base/json.h"
#include "core/base/lanes.h"
#include "core/base/utf8.h"
#include "redact/words.h"

static void write_json(struct buffer *out, struct slice text, struct slice replaced UNUSED)
{
    json_escape(out, text);
}

/* Only whole characters count, so that the "%da" of "LIKE '%david%'" hides no name. */
static size_t read_percent_escape(struct slice raw, uint32_t *code_point)
{
    char bytes[4];
    size_t count = 0;
    for (; count < sizeof(bytes) && byte_at(raw, count * 3) == '%'; count++) {
        int high = hex_value(byte_at(raw, count * 3 + 1)), low = hex_value(byte_at(raw, count * 3 + 2));
        if (high < 0 || low < 0)
            break;
        bytes[count] = (char)(high << 4 | low);
    }
    return count ? 3 * utf8_decode(slice_at(bytes, count), code_point) : 0;
}

static size_t read_form_escape(struct slice raw, uint32_t *code_point)
{
    *code_point = ' ';
    return raw.ptr[0] == '+' ? 1 : read_percent_escape(raw, code_point);
}

static size_t read_latin1_escape(struct slice raw, uint32_t *code_point)
{
    if (raw.ptr[0] == '+')
        return read_form_escape(raw, code_point);
    int high = hex_value(byte_at(raw, 1)), low = hex_value(byte_at(raw, 2));
    if (high < 0 || low < 0)
        return 0;
    *code_point = (uint32_t)(high << 4 | low);
    return 3;
}

enum encoding encoding_in_charset(enum encoding encoding, struct slice raw)
{
    bool is_latin1 = false;
    for (size_t at; (at = slice_find_byte(raw, '%')) != NOT_FOUND;) {
        uint32_t code_point;
        raw = slice_from(raw, at);
        size_t len = read_percent_escape(raw, &code_point);
        if (len > 3 || (!len && !read_latin1_escape(raw, &code_point)))
            return encoding;
        is_latin1 |= !len;
        raw = slice_from(raw, 3);
    }
    return !is_latin1 ? encoding : encoding == ENCODING_FORM ? ENCODING_FORM_LATIN1 : ENCODING_PERCENT_LATIN1;
}

/* Beyond ASCII it is all bytes or none, since half an escaped character is no text. */
static bool was_left_bare(char c, struct slice replaced)
{
    if (c & 0x80)
        return ascii_span(replaced) < replaced.len;
    return c != '%' && slice_find_byte(replaced, c) != NOT_FOUND;
}

static void write_percent_byte(struct buffer *out, char c, struct slice replaced)
{
    if (is_alnum(c) || is_any_of(c, "-._~") || was_left_bare(c, replaced))
        buffer_add_byte(out, c);
    else
        buffer_printf(out, "%%%02X", (uint8_t)c);
}

/* A surrogate repeats the separators of its original, so the first few show how they were written. */
enum { SAMPLE_BYTES = 256 };

static void write_percent(struct buffer *out, struct slice text, struct slice replaced)
{
    for (size_t i = 0; i < text.len; i++)
        write_percent_byte(out, text.ptr[i], slice_head(replaced, SAMPLE_BYTES));
}

static void write_form(struct buffer *out, struct slice text, struct slice replaced)
{
    replaced = slice_head(replaced, SAMPLE_BYTES);
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == ' ' && slice_contains(replaced, S("+")))
            buffer_add_byte(out, '+');
        else
            write_percent_byte(out, text.ptr[i], text.ptr[i] == '+' ? S("") : replaced);
    }
}

static void write_latin1(struct buffer *out, struct slice text, struct slice replaced)
{
    while (text.len) {
        uint32_t c = '?';
        text = slice_from(text, max_size(1, utf8_decode(text, &c)));
        char byte = (char)(c > 0xFF ? '?' : c);
        write_percent_byte(out, byte,
                           byte == '+' || byte & 0x80 ? S("") : slice_head(replaced, SAMPLE_BYTES));
    }
}

static void write_markup(struct buffer *out, struct slice text, struct slice replaced)
{
    replaced = slice_head(replaced, SAMPLE_BYTES);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '&' || c == '<')
            buffer_add(out, c == '&' ? S("&amp;") : S("&lt;"));
        else if (is_any_of(c, ">\"'\r\n\t") && slice_find_byte(replaced, c) == NOT_FOUND)
            buffer_printf(out, "&#%d;", c);
        else
            buffer_add_byte(out, c);
    }
}

static size_t read_doubled_quote(struct slice raw, uint32_t *code_point)
{
    *code_point = '"';
    return byte_at(raw, 1) == '"' ? 2 : 0;
}

static void write_csv(struct buffer *out, struct slice text, struct slice replaced UNUSED)
{
    for (size_t i = 0; i < text.len; i++)
        buffer_add(out, text.ptr[i] == '"' ? S("\"\"") : slice_at(text.ptr + i, 1));
}

static size_t read_pattern_escape(struct slice raw, uint32_t *code_point)
{
    *code_point = (uint8_t)byte_at(raw, 1);
    return is_any_of(byte_at(raw, 1), PATTERN_PUNCTUATION) ? 2 : 0;
}

static void write_pattern(struct buffer *out, struct slice text, struct slice replaced)
{
    for (size_t i = 0; i < text.len; i++) {
        const char escape[] = {'\\', text.ptr[i]};
        if (is_any_of(text.ptr[i], PATTERN_PUNCTUATION) &&
            slice_contains(slice_head(replaced, SAMPLE_BYTES), slice_at(escape, sizeof(escape))))
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, text.ptr[i]);
    }
}

static void write_plain(struct buffer *out, struct slice text, struct slice replaced UNUSED)
{
    buffer_add(out, text);
}

static const struct encoding_def {
    const char *introducers; /* the one or two bytes that can start an escape */
    /* Returns the length of the escape that starts `raw`, or 0. */
    size_t (*read)(struct slice raw, uint32_t *code_point);
    void (*write)(struct buffer *out, struct slice text, struct slice replaced);
} encodings[ENCODING_COUNT] = {
    [ENCODING_NONE] = {"", NULL, write_plain},
    [ENCODING_JSON] = {"\\", json_read_escape, write_json},
    [ENCODING_PERCENT] = {"%", read_percent_escape, write_percent},
    [ENCODING_FORM] = {"%+", read_form_escape, write_form},
    [ENCODING_PERCENT_LATIN1] = {"%", read_latin1_escape, write_latin1},
    [ENCODING_FORM_LATIN1] = {"%+", read_latin1_escape, write_latin1},
    [ENCODING_MARKUP] = {"&", read_entity, write_markup},
    [ENCODING_CSV] = {"\"", read_doubled_quote, write_csv},
    [ENCODING_PATTERN] = {"\\", read_pattern_escape, write_pattern},
};

static inline size_t plain_span(const struct encoding_def *e, struct slice raw)
{
    const uint8_t first = (uint8_t)e->introducers[0];
    if (!first)
        return raw.len;
    const uint8_t second = e->introducers[1] ? (uint8_t)e->introducers[1] : first;
    size_t len = 0;
    for (; len + LANES <= raw.len; len += LANES) {
        lanes bytes = lanes_at(raw.ptr + len);
        unsigned found = lanes_mask((bytes == first) | (bytes == second));
        if (found)
            return len + first_lane(found);
    }
    while (len < raw.len && (uint8_t)raw.ptr[len] != first && (uint8_t)raw.ptr[len] != second)
        len++;
    return len;
}

struct slice encoding_decode(struct arena *arena, enum encoding encoding, struct slice raw)
{
    const struct encoding_def *e = &encodings[encoding];
    if (plain_span(e, raw) == raw.len)
        return raw;
    /* No escape is shorter than what it stands for, so this never has to grow. */
    struct buffer out = {.ptr = arena_bytes(arena, raw.len + 4), .capacity = raw.len + 4};
    while (raw.len) {
        uint32_t code_point;
        size_t len = plain_span(e, raw);
        buffer_add(&out, slice_head(raw, len));
        raw = slice_from(raw, len);
        if (raw.len == 0)
            break;
        len = e->read(raw, &code_point);
        if (len && code_point >= 0x80)
            utf8_encode(&out, code_point);
        else
            buffer_add_byte(&out, (char)(len ? (char)code_point : raw.ptr[0]));
        raw = slice_from(raw, max_size(len, 1));
    }
    return buffer_slice(&out);
}

bool encoding_has_escape(enum encoding encoding, struct slice raw)
{
    const struct encoding_def *e = &encodings[encoding];
    uint32_t code_point;
    for (; (raw = slice_from(raw, plain_span(e, raw))).len; raw = slice_from(raw, 1))
        if (e->read(raw, &code_point))
            return true;
    return false;
}

void encoding_write(struct buffer *out, enum encoding encoding, struct slice text, struct slice replaced)
{
    encodings[encoding].write(out, text, replaced);
}

size_t raw_offset(struct offset_map *map, size_t decoded_offset)
{
    const struct encoding_def *e = &encodings[map->encoding];
    while (map->decoded_at < decoded_offset) {
        struct slice rest = slice_from(map->raw, map->raw_at);
        uint32_t c;
        size_t len = plain_span(e, slice_head(rest, decoded_offset - map->decoded_at));
        if (len == 0 && (len = e->read(rest, &c)))
            map->decoded_at += c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
        else
            map->decoded_at += len = max_size(len, 1);
        map->raw_at += len;
    }
    return map->raw_at;
}
