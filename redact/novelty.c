#include "redact/novelty.h"

#include "core/base/overlap.h"
#include "core/wire/sse.h"

static size_t next_comma(struct slice text, size_t at)
{
    while (at < text.len && text.ptr[at] != ',')
        at++;
    return at;
}

/* Both start at a cut, and do so again after each difference. */
static void add_differences(struct buffer *out, struct slice old, struct slice new)
{
    while (new.len) {
        size_t same = shared_start_len(old, new), start = same, end = next_comma(new, same);
        if (same == new.len && same == old.len)
            return;
        while (start > 0 && new.ptr[start - 1] != ',' && new.ptr[start - 1] != ':')
            start--;
        buffer_add(out, slice_between(new, start, end));
        buffer_add_byte(out, '\n');
        old = slice_from(old, next_comma(old, same) + 1);
        new = slice_from(new, end + 1);
    }
}

void add_novelties(struct buffer *out, struct slice stream)
{
    for (struct slice previous = {0}, event; stream.len; previous = event) {
        event = sse_next_event(&stream);
        add_differences(out, previous, event);
    }
}
