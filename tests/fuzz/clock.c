/* A time depends only on the bytes that it takes, and can be written back. No duration is negative. */
#include "core/base/clock.h"
#include "tests/support/fuzz.h"

static void check_time(struct slice text)
{
    int64_t time_ns, again_ns;
    size_t len = time_scan(text, &time_ns);
    if (len == 0)
        return;
    assert(len <= text.len);
    assert(time_scan(slice_head(text, len), &again_ns) == len && again_ns == time_ns);

    AUTO_BUFFER struct buffer written = {0};
    time_format(&written, time_ns);
    /* An offset can carry a time past either end of what is read and written. */
    if (time_ns >= 0 && !slice_starts_with(buffer_slice(&written), S("2262")))
        assert(time_scan(buffer_slice(&written), &again_ns) == written.len &&
               again_ns == time_ns / 1000 * 1000);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_time(slice_at(data, size));
    int64_t duration_ns;
    assert(!duration_parse(slice_at(data, size), &duration_ns) || duration_ns >= 0);
    return 0;
}
