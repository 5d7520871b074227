/* The fast check agrees with decoding, each character has one spelling, and a cut keeps text valid. */
#include "core/base/utf8.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice text = slice_at(data, size), rest = text;
    AUTO_BUFFER struct buffer again = {0};
    uint32_t code_point;
    for (size_t len; (len = utf8_decode(rest, &code_point)) > 0; rest = slice_from(rest, len))
        utf8_encode(&again, code_point);
    assert(utf8_is_valid(text) == (rest.len == 0));
    assert(slice_equal(buffer_slice(&again), slice_head(text, size - rest.len)));

    size_t limit = again.len / 2;
    struct slice head = utf8_head(buffer_slice(&again), limit);
    assert(utf8_is_valid(head) && head.len <= limit && limit - head.len < 4);
    return 0;
}
