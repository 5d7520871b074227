/* A record lies within the bytes it was parsed from, and how they arrive changes nothing. */
#include "capture/source/savefile.h"
#include "tests/support/fuzz.h"

static bool lies_within(struct slice part, struct slice whole)
{
    return !part.len || (part.ptr >= whole.ptr && part.ptr + part.len <= whole.ptr + whole.len);
}

/* Offers only as much as is asked for, as a slow pipe would. */
static enum record_kind parse_sparingly(struct savefile *file, struct slice bytes, struct record *record)
{
    for (size_t len = 0;; len = record->len) {
        enum record_kind kind = savefile_parse(file, slice_head(bytes, len), record);
        if (kind != RECORD_PARTIAL || record->len > bytes.len)
            return kind;
        assert(record->len > len);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(savefile_free) struct savefile at_once = {0};
    AUTO(savefile_free) struct savefile slowly = {0};
    for (struct slice rest = slice_at(data, size);;) {
        struct record record = {0}, again = {0};
        enum record_kind kind = savefile_parse(&at_once, rest, &record);
        enum record_kind kind_again = parse_sparingly(&slowly, rest, &again);
        assert(kind == kind_again && record.len == again.len && record.len <= SAVEFILE_MAX_RECORD_BYTES);
        assert((kind == RECORD_DAMAGED) == (record.damage != NULL));
        if (kind == RECORD_PARTIAL || kind == RECORD_DAMAGED)
            return 0;
        assert(record.len > 0 && record.len <= rest.len);
        assert(lies_within(record.packet.bytes, slice_head(rest, record.len)));
        assert(lies_within(record.secrets, slice_head(rest, record.len)));
        assert(record.packet.time_ns >= 0 && record.packet.time_ns == again.packet.time_ns);
        rest = slice_from(rest, record.len);
    }
}
