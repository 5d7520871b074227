#include "core/wire/sse.h"

bool message_is_event_stream(const struct message *m)
{
    return slice_equal_nocase(message_media_type(m), S("text/event-stream"));
}

/* A line ends in LF, CRLF or a lone CR. */
static struct slice cut_line(struct slice *rest)
{
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != '\n' && rest->ptr[len] != '\r')
        len++;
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
