#include "core/case/transcript.h"
#include "core/wire/mail.h"

#include "core/base/codec.h"
#include "core/base/json.h"
#include "core/base/utf8.h"
#include "core/wire/coding.h"
#include "core/wire/grpc.h"
#include "core/wire/protobuf.h"

enum { MAX_NESTING = 16 };

static bool is_text(struct slice bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        if ((uint8_t)bytes.ptr[i] < ' ' && (i == 0 || !is_space(bytes.ptr[i])))
            return false;
    return utf8_is_valid(bytes);
}

static void write_fields(struct buffer *out, struct slice message, unsigned depth);

/* Nothing but a schema tells a string from a nested message. Either reading keeps every byte's meaning. */
static void write_bytes(struct buffer *out, struct slice bytes, unsigned depth)
{
    if (is_text(bytes)) {
        json_write_string(out, bytes);
    } else if (depth < MAX_NESTING && protobuf_is_message(bytes)) {
        write_fields(out, bytes, depth + 1);
    } else {
        buffer_add(out, S("{\"hex\":\""));
        hex_encode(out, bytes);
        buffer_add(out, S("\"}"));
    }
}

static void write_fields(struct buffer *out, struct slice message, unsigned depth)
{
    buffer_add_byte(out, '{');
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        json_write_comma(out);
        buffer_printf(out, "\"#%u\":", field.number);
        if (field.type == PROTOBUF_BYTES)
            write_bytes(out, field.bytes, depth);
        else if (field.type == PROTOBUF_VARINT)
            buffer_printf(out, "%lld", (long long)field.value);
        else
            buffer_printf(out, "\"0x%0*llx\"", field.type == PROTOBUF_FIXED64 ? 16 : 8,
                          (unsigned long long)field.value);
    }
    buffer_add_byte(out, '}');
}

static void write_protobuf(struct buffer *out, struct slice message)
{
    if (protobuf_is_message(message))
        write_fields(out, message, 0);
    else
        write_bytes(out, message, 0);
}

static bool write_grpc(struct buffer *out, const struct message *m)
{
    struct slice rest = m->body;
    size_t count = 0;
    buffer_add_byte(out, '[');
    for (struct slice framed; (framed = grpc_next_message(&rest)).len; count++) {
        AUTO_BUFFER struct buffer inflated = {0};
        struct slice message = slice_from(framed, GRPC_PREFIX_BYTES);
        if (framed.ptr[0] &&
            coding_decode(message_header(m, "grpc-encoding"), message, &inflated) != CODING_OK)
            return false;
        json_write_comma(out);
        write_protobuf(out, framed.ptr[0] ? buffer_slice(&inflated) : message);
        if (out->len > MAX_BODY_BYTES)
            return false;
    }
    if (count == 1)
        buffer_drop_front(out, 1);
    else
        buffer_add_byte(out, ']');
    return rest.len == 0;
}

static void write_socket(struct buffer *out, const struct message *m)
{
    buffer_add_byte(out, '[');
    EACH (message, m->messages) {
        if (message->type == SOCKET_CLOSE)
            continue;
        json_write_comma(out);
        write_bytes(out, message->body, 0);
    }
    buffer_add_byte(out, ']');
}

struct slice transcribe_body(struct arena *arena, const struct message *m)
{
    if (slice_is_one_of(message_media_type(m), MAIL_TYPE)) {
        struct mail mail = mail_of_request(arena, m);
        return mail_transcribe(arena, &mail);
    }
    AUTO_BUFFER struct buffer out = {0};
    if (m->messages.count || (message_is_websocket(m) && m->body.len == 0))
        write_socket(&out, m);
    else if (slice_is_one_of(message_media_type(m), "application/x-protobuf application/protobuf"))
        write_protobuf(&out, m->body);
    else if (!message_is_grpc(m) || !write_grpc(&out, m))
        return (struct slice){0};
    return buffer_move(&out, arena);
}
