/* Protocol Buffers without a schema: fields by number and wire type. */
#pragma once

#include "core/base/buffer.h"

enum protobuf_type { PROTOBUF_VARINT = 0, PROTOBUF_FIXED64 = 1, PROTOBUF_BYTES = 2, PROTOBUF_FIXED32 = 5 };

struct protobuf_field {
    uint32_t number;
    enum protobuf_type type;
    uint64_t value;     /* of a varint or a fixed-width field */
    struct slice bytes; /* of a string, a nested message or a packed list, which look alike */
};

/* Takes one field off `rest`. False at the end, or if what is left is no field; then it takes nothing. */
bool protobuf_next(struct slice *rest, struct protobuf_field *field);
/* Whether all of `bytes` reads as fields. Short text may do so too. */
bool protobuf_is_message(struct slice bytes);
void protobuf_write_varint(struct buffer *out, uint64_t value);
