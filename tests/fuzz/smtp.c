/* The server says and delivers the same, wherever the client's bytes are split. */
#include "core/wire/smtp_server.h"
#include "tests/support/fuzz.h"

static const struct message *deliver(void *user, struct message *request, struct arena *arena)
{
    assert(message_header(request, MAIL_RECIPIENT).len);
    EACH (header, request->headers)
        buffer_add(user, header->value);
    buffer_add(user, request->body);
    return smtp_response(arena, 250, request->body);
}

static void serve(struct slice bytes, size_t piece, struct buffer *replies, struct buffer *delivered)
{
    struct smtp_server server = {deliver, delivered};
    while (bytes.len && smtp_serve(&server, slice_head(bytes, piece), 1, replies) == SMTP_GO_ON)
        bytes = slice_from(bytes, piece);
    smtp_free(&server.session);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer replies = {0};
    AUTO_BUFFER struct buffer delivered = {0};
    serve(slice_at(data, size), size, &replies, &delivered);
    for (size_t piece = 1; piece <= 7; piece += 3) {
        AUTO_BUFFER struct buffer split_replies = {0};
        AUTO_BUFFER struct buffer split_delivered = {0};
        serve(slice_at(data, size), piece, &split_replies, &split_delivered);
        assert(slice_equal(buffer_slice(&replies), buffer_slice(&split_replies)));
        assert(slice_equal(buffer_slice(&delivered), buffer_slice(&split_delivered)));
    }
    return 0;
}
