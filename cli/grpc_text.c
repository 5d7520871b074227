#include "cli/grpc_text.h"

#include "core/base/utf8.h"
#include "core/wire/grpc.h"
#include "core/wire/protobuf.h"

#include <inttypes.h>

enum { MAX_DEPTH = 16 };

static void add_bytes(struct buffer *out, struct slice bytes, unsigned depth);

static void add_fields(struct buffer *out, struct slice rest, unsigned depth)
{
    const char *separator = "";
    buffer_add_byte(out, '{');
    for (struct protobuf_field field; protobuf_next(&rest, &field); separator = ", ") {
        buffer_printf(out, "%s%" PRIu32 ": ", separator, field.number);
        if (field.type == PROTOBUF_BYTES)
            add_bytes(out, field.bytes, depth + 1);
        else if (field.type == PROTOBUF_VARINT)
            buffer_printf(out, "%" PRId64, (int64_t)field.value);
        else /* a float or an integer: only the schema knows */
            buffer_printf(out, "0x%" PRIx64, field.value);
    }
    buffer_add_byte(out, '}');
}

static bool has_control_byte(struct slice bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        if ((uint8_t)bytes.ptr[i] < ' ')
            return true;
    return false;
}

static void add_bytes(struct buffer *out, struct slice bytes, unsigned depth)
{
    bool text = utf8_is_valid(bytes);
    if (depth < MAX_DEPTH && (!depth || !text || has_control_byte(bytes)) && protobuf_is_message(bytes))
        add_fields(out, bytes, depth);
    else if (text)
        buffer_printf(out, depth ? "\"%.*s\"" : "%.*s", FMT(bytes));
    else
        buffer_printf(out, "(%zu bytes)", bytes.len);
}

struct slice grpc_message_text(struct arena *arena, struct slice framed)
{
    struct slice payload = slice_from(framed, GRPC_PREFIX_BYTES);
    if (framed.ptr[0])
        return arena_printf(arena, "(%zu bytes, compressed)", payload.len);
    AUTO_BUFFER struct buffer text = {0};
    add_bytes(&text, payload, 0);
    return buffer_move(&text, arena);
}

struct slice grpc_status_text(const struct message *response)
{
    EACH (trailer, response->trailers)
        if (slice_equal_nocase(trailer->name, S("grpc-status")))
            return trailer->value;
    return message_header(response, "grpc-status");
}
