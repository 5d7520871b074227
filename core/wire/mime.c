#include "core/wire/mime.h"

#include "core/base/codec.h"

enum { LONGEST_WORD = 1024, LONGEST_HEADER_NAME = 76 };

static char peek(struct slice text, size_t at)
{
    return (char)(at < text.len ? text.ptr[at] : '\0');
}

struct slice header_parameter(struct slice value, const char *name)
{
    slice_cut(&value, ';');
    while (value.len) {
        size_t end = 0;
        while (end < value.len && value.ptr[end] != '=' && value.ptr[end] != ';')
            end++;
        struct slice key = slice_trim(slice_head(value, end)), found = {0};
        bool has_value = peek(value, end) == '=';
        value = slice_trim(slice_from(value, end + 1));
        if (has_value && slice_skip(&value, S("\"")))
            found = slice_cut(&value, '"');
        else if (has_value)
            found = slice_trim(slice_cut(&value, ';'));
        if (slice_equal_nocase(key, slice_of(name)))
            return found;
    }
    return (struct slice){0};
}

static bool is_name_byte(char c)
{
    return is_alnum(c) || c == '-' || c == '_' || c == '.';
}

bool mime_next_header(struct slice *rest, struct slice *name, struct slice *value)
{
    size_t colon = 0;
    while (colon < LONGEST_HEADER_NAME && is_name_byte(peek(*rest, colon)))
        colon++;
    if (colon == 0 || peek(*rest, colon) != ':')
        return false;
    struct slice all = *rest;
    do
        slice_cut_line(rest);
    while (peek(*rest, 0) == ' ' || peek(*rest, 0) == '\t');
    *name = slice_head(all, colon);
    *value = slice_trim(slice_between(all, colon + 1, all.len - rest->len));
    return true;
}

size_t mime_find_delimiter(struct slice text, size_t at, struct slice delimiter)
{
    for (struct slice rest = slice_from(text, at); rest.len;) {
        size_t start = text.len - rest.len;
        struct slice line = slice_cut_line(&rest);
        if (slice_skip(&line, delimiter) && (!slice_trim(line).len || slice_equal(slice_trim(line), S("--"))))
            return start;
    }
    return text.len;
}

struct slice mime_next_part(struct slice text, size_t *at, struct slice delimiter)
{
    struct slice rest = slice_from(text, *at);
    slice_cut_line(&rest);
    size_t start = text.len - rest.len;
    *at = mime_find_delimiter(text, start, delimiter);
    struct slice part = slice_between(text, start, *at);
    if (*at < text.len && part.len) /* the last line break belongs to the delimiter */
        part.len -= slice_ends_with(part, S("\r\n")) && peek(text, start - 2) == '\r' ? 2 : 1;
    return part;
}

/* In a header's word, "_" is a space. */
static void decode_quoted(struct buffer *out, struct slice text, bool in_header)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        int high = hex_value(peek(text, i + 1)), low = hex_value(peek(text, i + 2));
        size_t line_end = i + 1 + (peek(text, i + 1) == '\r');
        if (c == '=' && high >= 0 && low >= 0) {
            buffer_add_byte(out, (char)(high << 4 | low));
            i += 2;
        } else if (c == '=' && (peek(text, line_end) == '\n' || line_end == text.len)) {
            i = line_end;
        } else {
            buffer_add_byte(out, (char)(in_header && c == '_' ? ' ' : c));
        }
    }
}

struct slice mime_decode_quoted(struct arena *arena, struct slice text)
{
    struct buffer out = {.ptr = arena_bytes(arena, text.len + 1), .capacity = text.len + 1};
    decode_quoted(&out, text, false);
    return buffer_slice(&out);
}

struct encoded_word {
    struct slice charset, data;
    bool is_base64;
    size_t len;
};

static bool parse_word(struct slice text, struct encoded_word *word)
{
    struct slice rest = slice_head(text, LONGEST_WORD);
    if (!slice_skip(&rest, S("=?")))
        return false;
    word->charset = slice_cut(&rest, '?');
    struct slice coding = slice_cut(&rest, '?');
    word->data = slice_cut(&rest, '?');
    word->is_base64 = slice_equal_nocase(coding, S("b"));
    word->len = (size_t)(rest.ptr - text.ptr) + 1;
    return slice_starts_with(rest, S("=")) && slice_is_one_of(coding, "b q");
}

size_t mime_decode_words(struct buffer *out, struct slice text, struct slice *charset)
{
    struct encoded_word word;
    size_t end = 0;
    for (size_t at = 0; parse_word(slice_from(text, at), &word);) {
        if (end && !slice_equal_nocase(*charset, word.charset))
            break;
        if (!word.is_base64)
            decode_quoted(out, word.data, true);
        else if (!base64_decode(out, word.data))
            break;
        *charset = word.charset;
        at = end = at + word.len;
        while (is_space(peek(text, at)))
            at++;
    }
    return end;
}
