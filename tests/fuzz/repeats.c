/* The repeats found in any text, however it grew, are true and in order. */
#include "tests/support/fuzz.h"

#include "core/store/repeats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct repeats r = {0};
    (void)!repeats_search(&r, slice_at(data, size / 2));
    (void)!repeats_search(&r, slice_at(data, size));
    size_t at = 0;
    EACH (repeat, r.found) {
        at += repeat->litLength;
        assert(repeat->offset > 0 && repeat->offset <= at && repeat->matchLength >= ZSTD_MINMATCH_MIN);
        assert(at + repeat->matchLength <= size);
        assert(memcmp(data + at, data + at - repeat->offset, repeat->matchLength) == 0);
        at += repeat->matchLength;
    }
    repeats_free(&r);
    return 0;
}
