/* Output stays within the limit, and the first half of a good body decodes to the start of the same text. */
#include "core/wire/coding.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct slice names[] = {S_INIT("gzip"), S_INIT("deflate"), S_INIT("br"), S_INIT("zstd")};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_BUFFER struct buffer whole = {0};
        AUTO_BUFFER struct buffer half = {0};
        enum coding_result result = coding_decode(names[i], slice_at(data, size), &whole);
        assert((result == CODING_TOO_LARGE) == (whole.len > MAX_BODY_BYTES) &&
               whole.len <= MAX_BODY_BYTES + 1);
        if (result != CODING_OK)
            continue;
        result = coding_decode(names[i], slice_at(data, size / 2), &half);
        assert(result == CODING_OK || result == CODING_CUT_SHORT);
        assert(slice_starts_with(buffer_slice(&whole), buffer_slice(&half)));
    }
    return 0;
}
