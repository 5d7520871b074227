/* A frame that is read is written back as it was, any bytes survive framing, and damage is noticed. */
#include "core/wire/bedrock.h"
#include "tests/support/fuzz.h"

static void check_frames(struct slice rest)
{
    for (struct eventstream_frame frame; eventstream_next(&rest, &frame);) {
        AUTO_BUFFER struct buffer again = {0};
        eventstream_write(&again, frame.headers, frame.payload);
        assert(slice_equal(buffer_slice(&again), frame.whole));
        assert(!eventstream_is_cut_off(frame.whole));
        assert(eventstream_is_cut_off(slice_head(frame.whole, frame.whole.len - 1)));
    }
}

static void check_events(struct slice rest)
{
    AUTO_ARENA struct arena arena = {0};
    size_t left = rest.len;
    for (struct bedrock_event event; bedrock_next_event(&arena, &rest, &event);) {
        assert(json_is(json_parse(&arena, event.json, NULL), JSON_OBJECT));
        left -= event.frame.whole.len;
    }
    assert(rest.len == left);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = slice_at(data, size);
    check_frames(input);
    check_events(input);

    /* Mutations seldom keep a checksum, so the input is also framed: headers, a line feed, a payload. */
    AUTO_BUFFER struct buffer framed = {0};
    struct slice payload = input, headers = slice_cut(&payload, '\n');
    eventstream_write(&framed, headers, payload);
    struct slice rest = buffer_slice(&framed);
    check_frames(rest);
    check_events(rest);
    struct eventstream_frame frame;
    bool is_read = eventstream_next(&rest, &frame);
    assert(is_read && !rest.len && slice_equal(frame.headers, headers) &&
           slice_equal(frame.payload, payload));

    framed.ptr[(size ? data[0] : 0) % framed.len] ^= 1;
    rest = buffer_slice(&framed);
    is_read = eventstream_next(&rest, &frame);
    assert(!is_read && !eventstream_is_cut_off(rest));
    return 0;
}
