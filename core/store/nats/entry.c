#include "core/store/nats/entry.h"

#include "core/base/reader.h"
#include "core/store/io.h"

#include <xxhash.h>

#define MAGIC S("usq1")

enum { CHECKED_FROM = 13 }; /* what follows the magic, the state and the checksum itself */

void entry_write(struct buffer *out, struct outgoing message)
{
    size_t start = out->len;
    buffer_add(out, MAGIC);
    buffer_add_byte(out, 'W');
    buffer_add_le(out, 0, sizeof(uint64_t));
    buffer_add_byte(out, message.is_case ? 'C' : 'R');
    buffer_add(out, slice_at(message.id.bytes, PARCEL_ID_BYTES));
    buffer_add_le(out, message.frame.len, sizeof(uint32_t));
    buffer_add(out, message.frame);
    uint64_t checksum =
        htole64(XXH3_64bits(out->ptr + start + CHECKED_FROM, out->len - start - CHECKED_FROM));
    memcpy(out->ptr + start + CHECKED_FROM - sizeof(checksum), &checksum, sizeof(checksum));
}

struct entry entry_read(struct slice bytes)
{
    struct reader r = reader_of(bytes);
    bool has_magic = slice_equal(read_bytes(&r, MAGIC.len), MAGIC);
    struct entry entry = {.is_sent = read_u8(&r) == ENTRY_SENT, .is_intact = true};
    uint64_t checksum = read_le(&r, sizeof(checksum));
    entry.message.is_case = read_u8(&r) == 'C';
    struct slice id = read_bytes(&r, PARCEL_ID_BYTES);
    entry.message.frame = read_bytes(&r, read_le(&r, sizeof(uint32_t)));
    entry.len = ENTRY_HEAD_BYTES + entry.message.frame.len;
    if (has_magic && !r.failed &&
        checksum == XXH3_64bits(bytes.ptr + CHECKED_FROM, entry.len - CHECKED_FROM)) {
        memcpy(entry.message.id.bytes, id.ptr, PARCEL_ID_BYTES);
        return entry;
    }
    size_t next = slice_find(slice_from(bytes, 1), MAGIC);
    return (struct entry){.len = next == NOT_FOUND ? bytes.len : next + 1};
}
