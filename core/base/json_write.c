#include "core/base/json.h"
#include "core/base/json_lanes.h"
#include "core/base/utf8.h"

#include <inttypes.h>

enum { LONGEST_ESCAPE = 6, PIECE_BYTES = 2048 };

static char *put_escape(char *to, uint8_t special)
{
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    *to++ = '\\';
    if (letters[special]) {
        *to++ = letters[special];
        return to;
    }
    return mempcpy(to, (char[]){'u', '0', '0', "01"[special >> 4], "0123456789abcdef"[special & 15]}, 5);
}

static char *put_escaped(char *to, struct slice text)
{
    while (text.len) {
        text = slice_from(text, json_escape_by_shuffles(&to, text));
        size_t plain = json_plain_span(text);
        to = mempcpy(to, text.ptr, plain);
        if (plain < text.len)
            to = put_escape(to, (uint8_t)text.ptr[plain]);
        text = slice_from(text, plain + 1);
    }
    return to;
}

void json_escape(struct buffer *out, struct slice text)
{
    /* In pieces, so that room for the worst case is never much. */
    for (; text.len; text = slice_from(text, PIECE_BYTES)) {
        struct slice piece = slice_head(text, PIECE_BYTES);
        char *room = buffer_reserve(out, piece.len * LONGEST_ESCAPE);
        out->len += (size_t)(put_escaped(room, piece) - room);
    }
}

/* Copies the first and the last `width` bytes of `text`, which may overlap, and returns them among letters.
 */
static inline lanes copy_ends(char *to, struct slice text, size_t width)
{
    uint64_t head = 0x6161616161616161, tail = head;
    memcpy(&head, text.ptr, width);
    memcpy(&tail, text.ptr + text.len - width, width);
    memcpy(to, &head, width);
    memcpy(to + text.len - width, &tail, width);
    return (lanes)(uint64_t __attribute__((vector_size(LANES)))){head, tail};
}

static inline bool is_plain_ascii(lanes bytes)
{
    return !lanes_mask(json_special_lanes(bytes) | (lane_flags)bytes);
}

/* Most strings are short, and need neither escapes nor a check for UTF-8. */
static bool copy_if_plain_ascii(char *to, struct slice text)
{
    if (text.len < LANES)
        return is_plain_ascii(text.len >= 8   ? copy_ends(to, text, 8)
                              : text.len >= 4 ? copy_ends(to, text, 4)
                              : text.len >= 2 ? copy_ends(to, text, 2)
                                              : copy_ends(to, text, 1));
    for (size_t next = 0; next < text.len; next += LANES) {
        size_t at = min_size(next, text.len - LANES);
        lanes bytes = lanes_at(text.ptr + at);
        if (!is_plain_ascii(bytes))
            return false;
        memcpy(to + at, &bytes, LANES);
    }
    return true;
}

/* Apart, so that the short way needs no registers saved. */
__attribute__((noinline)) static bool escape_if_utf8(struct buffer *out, struct slice text)
{
    if (!utf8_is_valid(text))
        return false;
    json_escape(out, text);
    return true;
}

bool json_escape_utf8(struct buffer *out, struct slice text)
{
    if (text.len == 0 || copy_if_plain_ascii(buffer_reserve(out, text.len), text)) {
        out->len += text.len;
        return true;
    }
    return escape_if_utf8(out, text);
}

static void escape_with_replacements(struct buffer *out, struct slice text)
{
    while (text.len) {
        uint32_t code_point;
        size_t len = utf8_decode(text, &code_point);
        if (len)
            json_escape(out, slice_head(text, len));
        else
            utf8_encode(out, UTF8_REPLACEMENT);
        text = slice_from(text, max_size(len, 1));
    }
}

void json_write_string(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    if (!json_escape_utf8(out, text))
        escape_with_replacements(out, text);
    buffer_add_byte(out, '"');
}

void json_write_key(struct buffer *out, const char *key)
{
    json_write_comma(out);
    json_write_string(out, slice_of(key));
    buffer_add_byte(out, ':');
}

void json_write_member(struct buffer *out, const char *key, struct slice text)
{
    json_write_key(out, key);
    json_write_string(out, text);
}

void json_write_count(struct buffer *out, const char *key, uint64_t count)
{
    json_write_key(out, key);
    buffer_printf(out, "%" PRIu64, count);
}
