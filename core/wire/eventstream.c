#include "core/wire/eventstream.h"

#include "core/base/reader.h"

#include <zlib.h>

enum { LENGTHS_BYTES = 8, CRC_BYTES = 4, PRELUDE_BYTES = LENGTHS_BYTES + CRC_BYTES, TYPE_STRING = 7 };

static uint32_t crc_of(struct slice bytes)
{
    return (uint32_t)crc32_z(0, (const Bytef *)bytes.ptr, bytes.len);
}

static bool read_prelude(struct reader *r, size_t *headers_len, size_t *payload_len)
{
    struct slice lengths = slice_head(r->rest, LENGTHS_BYTES);
    uint64_t total = read_be32(r), headers = read_be32(r);
    if (read_be32(r) != crc_of(lengths) || r->failed || total < PRELUDE_BYTES + headers + CRC_BYTES)
        return false;
    *headers_len = headers;
    *payload_len = total - PRELUDE_BYTES - headers - CRC_BYTES;
    return true;
}

bool eventstream_next(struct slice *rest, struct eventstream_frame *frame)
{
    struct reader r = reader_of(*rest);
    size_t headers_len, payload_len;
    if (!read_prelude(&r, &headers_len, &payload_len))
        return false;
    frame->headers = read_bytes(&r, headers_len);
    frame->payload = read_bytes(&r, payload_len);
    uint32_t crc = read_be32(&r);
    frame->whole = slice_head(*rest, rest->len - r.rest.len);
    if (r.failed || crc != crc_of(slice_head(frame->whole, frame->whole.len - CRC_BYTES)))
        return false;
    *rest = r.rest;
    return true;
}

bool eventstream_is_cut_off(struct slice rest)
{
    struct reader r = reader_of(rest);
    size_t headers_len, payload_len;
    if (rest.len < PRELUDE_BYTES)
        return rest.len > 0;
    return read_prelude(&r, &headers_len, &payload_len) && r.rest.len < headers_len + payload_len + CRC_BYTES;
}

bool eventstream_next_header(struct slice *rest, struct slice *name, struct slice *value)
{
    struct reader r = reader_of(*rest);
    *name = read_bytes(&r, read_u8(&r));
    uint8_t type = read_u8(&r);
    *value = read_bytes(&r, read_be16(&r));
    if (r.failed || type != TYPE_STRING)
        return false;
    *rest = r.rest;
    return true;
}

void eventstream_write(struct buffer *out, struct slice headers, struct slice payload)
{
    size_t start = out->len;
    buffer_add_be(out, PRELUDE_BYTES + headers.len + payload.len + CRC_BYTES, 4);
    buffer_add_be(out, headers.len, 4);
    buffer_add_be(out, crc_of(slice_from(buffer_slice(out), start)), 4);
    buffer_add(out, headers);
    buffer_add(out, payload);
    buffer_add_be(out, crc_of(slice_from(buffer_slice(out), start)), 4);
}
