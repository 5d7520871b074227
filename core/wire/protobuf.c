#include "core/wire/protobuf.h"

#include "core/base/reader.h"

enum { MAX_FIELD_NUMBER = (1 << 29) - 1 };

static uint64_t read_varint(struct reader *r)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = read_u8(r);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (!(byte & 0x80))
            return value;
    }
    r->failed = true;
    return 0;
}

bool protobuf_next(struct slice *rest, struct protobuf_field *field)
{
    struct reader r = reader_of(*rest);
    uint64_t tag = read_varint(&r);
    *field = (struct protobuf_field){.number = (uint32_t)(tag >> 3), .type = (enum protobuf_type)(tag & 7)};
    switch (field->type) {
    case PROTOBUF_VARINT:
        field->value = read_varint(&r);
        break;
    case PROTOBUF_FIXED64:
    case PROTOBUF_FIXED32:
        field->value = read_le(&r, field->type == PROTOBUF_FIXED64 ? 8 : 4);
        break;
    case PROTOBUF_BYTES:
        field->bytes = read_bytes(&r, read_varint(&r));
        break;
    default:
        return false;
    }
    if (r.failed || field->number == 0 || tag >> 3 > MAX_FIELD_NUMBER)
        return false;
    *rest = r.rest;
    return true;
}

bool protobuf_is_message(struct slice bytes)
{
    for (struct protobuf_field field; protobuf_next(&bytes, &field);)
        continue;
    return bytes.len == 0;
}

void protobuf_write_varint(struct buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_add_byte(out, (char)(value | 0x80));
    buffer_add_byte(out, (char)value);
}
