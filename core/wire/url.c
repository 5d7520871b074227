#include "core/wire/url.h"

struct slice target_path(struct slice target)
{
    return slice_cut(&target, '?');
}

struct slice target_query(struct slice target)
{
    slice_cut(&target, '?');
    return target;
}

struct slice target_last_segment(struct slice target)
{
    struct slice path = target_path(target);
    path.len -= slice_ends_with(path, S("/"));
    size_t slash = slice_find_last_byte(path, '/');
    return slash == NOT_FOUND ? path : slice_from(path, slash + 1);
}

struct slice host_without_port(struct slice host)
{
    return slice_ends_with(host, S("]")) ? host : slice_head(host, slice_find_last_byte(host, ':'));
}

struct slice url_decode(struct arena *arena, struct slice text, enum url_part part)
{
    if (slice_find_byte(text, '%') == NOT_FOUND &&
        (part == URL_PATH || slice_find_byte(text, '+') == NOT_FOUND))
        return text;
    char *decoded = arena_bytes(arena, text.len);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '+' && part == URL_FORM) {
            c = ' ';
        } else if (c == '%' && i + 2 < text.len && hex_value(text.ptr[i + 1]) >= 0 &&
                   hex_value(text.ptr[i + 2]) >= 0) {
            c = (char)(hex_value(text.ptr[i + 1]) * 16 + hex_value(text.ptr[i + 2]));
            i += 2;
        }
        decoded[len++] = c;
    }
    return slice_at(decoded, len);
}

void url_encode(struct buffer *out, struct slice text, enum url_part part)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (is_alnum(c) || c == '-' || c == '.' || c == '_' || c == '~')
            buffer_add_byte(out, c);
        else if (c == ' ' && part == URL_FORM)
            buffer_add_byte(out, '+');
        else
            buffer_printf(out, "%%%02X", (uint8_t)c);
    }
}

bool form_next(struct slice *rest, struct slice *name, struct slice *value)
{
    do {
        if (rest->len == 0)
            return false;
        *value = slice_cut(rest, '&');
    } while (value->len == 0);
    *name = slice_cut(value, '=');
    return true;
}
