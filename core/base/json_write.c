#include "core/base/json.h"
#include "core/base/utf8.h"

void json_escape(struct buffer *out, struct slice text)
{
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    for (;;) {
        size_t plain = json_plain_span(text);
        buffer_add(out, slice_head(text, plain));
        if (plain >= text.len)
            return;
        uint8_t special = (uint8_t)text.ptr[plain];
        if (letters[special])
            buffer_add(out, slice_at((char[]){'\\', letters[special]}, 2));
        else
            buffer_printf(out, "\\u%04x", special);
        text = slice_from(text, plain + 1);
    }
}

bool json_escape_utf8(struct buffer *out, struct slice text)
{
    if (!utf8_is_valid(text))
        return false;
    json_escape(out, text);
    return true;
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
    if (utf8_is_valid(text))
        json_escape(out, text);
    else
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
