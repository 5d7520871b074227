#include "core/wire/sse.h"

bool message_is_event_stream(const struct message *m)
{
    return slice_equal_nocase(message_media_type(m), S("text/event-stream"));
}

size_t sse_line_len(struct slice text)
{
    /* By stretches, or a stream with one kind of line end would be searched to its end for the other. */
    enum { STRETCH_BYTES = 512 };
    for (size_t at = 0; at < text.len; at += STRETCH_BYTES) {
        struct slice stretch = slice_between(text, at, at + STRETCH_BYTES);
        size_t feed = slice_find_byte(stretch, '\n');
        size_t end = min_size(feed, slice_find_byte(slice_head(stretch, feed), '\r'));
        if (end != NOT_FOUND)
            return at + end;
    }
    return text.len;
}

/* A line ends in LF, CRLF or a lone CR. */
static struct slice cut_line(struct slice *rest)
{
    size_t len = sse_line_len(*rest);
    struct slice line = slice_head(*rest, len);
    *rest = slice_from(*rest, len);
    slice_skip(rest, S("\r"));
    slice_skip(rest, S("\n"));
    return line;
}

struct slice sse_next_event(struct slice *rest)
{
    struct slice whole = *rest;
    while (cut_line(rest).len > 0)
        continue;
    return slice_head(whole, whole.len - rest->len);
}

bool sse_next_field(struct slice *event, const char *name, struct slice *value)
{
    while (event->len) {
        *value = slice_without_bom(cut_line(event));
        if (slice_equal(slice_cut(value, ':'), slice_of(name))) {
            slice_skip(value, S(" "));
            return true;
        }
    }
    return false;
}

struct slice sse_data(struct arena *arena, struct slice event)
{
    struct slice first, line;
    if (!sse_next_field(&event, "data", &first))
        return (struct slice){0};
    if (!sse_next_field(&event, "data", &line))
        return first;
    AUTO_BUFFER struct buffer joined = {0};
    buffer_add(&joined, first);
    do {
        buffer_add_byte(&joined, '\n');
        buffer_add(&joined, line);
    } while (sse_next_field(&event, "data", &line));
    return buffer_move(&joined, arena);
}
