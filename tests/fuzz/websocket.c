/* Messages are the same however the input is split, and survive being written and read again. */
#include "core/wire/websocket.h"
#include "tests/support/fuzz.h"

static void rewrite(void *user, const struct socket_message *message)
{
    websocket_write(user, message, false);
}

static bool transcribe(struct buffer *out, struct slice input, size_t step)
{
    static const struct websocket_events events = {.on_message = rewrite};
    struct websocket_reader *reader = websocket_reader_new(true, &events, out);
    bool readable = true;
    for (; input.len; input = slice_from(input, step))
        readable = websocket_feed(reader, slice_head(input, step));
    websocket_reader_free(reader);
    return readable;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer whole = {0};
    AUTO_BUFFER struct buffer split = {0};
    AUTO_BUFFER struct buffer again = {0};
    bool whole_readable = transcribe(&whole, slice_at(data, size), SIZE_MAX);
    bool split_readable = transcribe(&split, slice_at(data, size), 1);
    bool again_readable = transcribe(&again, buffer_slice(&whole), SIZE_MAX);
    assert(whole_readable == split_readable && slice_equal(buffer_slice(&whole), buffer_slice(&split)));
    assert(again_readable && slice_equal(buffer_slice(&whole), buffer_slice(&again)));
    return 0;
}
