/* An event that is like the one before it is read and redacted as it would be alone. */
#include "tests/support/echoes.h"
#include "core/wire/sse.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice body = slice_at(data, size);
    if (slice_contains(body, S("~")) || !slice_starts_with(body, S("data")))
        return 0;
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer apart = {0};
    for (struct slice rest = body; rest.len;) {
        buffer_add(&apart, sse_next_event(&rest));
        if (rest.len)
            buffer_add(&apart, APART_IN_EVENTS);
    }
    assert(slice_equal(stream_outcome(&arena, body, APART_IN_EVENTS),
                       stream_outcome(&arena, buffer_slice(&apart), APART_IN_EVENTS)));
    return 0;
}
