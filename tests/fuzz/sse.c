/* Events cover the stream exactly, and their data is the same however lines end. */
#include "core/wire/sse.h"
#include "tests/support/fuzz.h"

static struct slice all_data(struct arena *arena, struct slice stream)
{
    AUTO_BUFFER struct buffer data = {0};
    for (struct slice rest = stream; rest.len;) {
        const char *start = rest.ptr;
        struct slice event = sse_next_event(&rest);
        assert(event.len && event.ptr == start && rest.ptr == start + event.len);
        struct slice text = sse_data(arena, event);
        assert(text.len < event.len && !slice_contains(text, S("\r")));
        buffer_add(&data, text);
        buffer_add_byte(&data, '\r');
    }
    return buffer_move(&data, arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer with_lf = {0};
    for (size_t i = 0; i < size; i++)
        if (data[i] != '\n' || i == 0 || data[i - 1] != '\r')
            buffer_add_byte(&with_lf, (char)(data[i] == '\r' ? '\n' : data[i]));
    struct slice as_sent = all_data(&arena, slice_at(data, size));
    struct slice normalised = all_data(&arena, buffer_slice(&with_lf));
    assert(slice_equal(as_sent, normalised));
    return 0;
}
