/* A gRPC body is omitted, or keeps its number of messages. */
#include "core/wire/grpc.h"
#include "redact/redact.h"
#include "tests/support/fuzz.h"

static size_t count_messages(struct slice body)
{
    size_t count = 0;
    while (grpc_next_message(&body).len)
        count++;
    assert(body.len == 0);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    AUTO_BUFFER struct buffer body = {0};
    uint8_t prefix[] = {0, 0, (uint8_t)(size >> 16), (uint8_t)(size >> 8), (uint8_t)size};
    for (int i = 0; i < 2; i++) {
        buffer_add(&body, slice_at(prefix, sizeof(prefix)));
        buffer_add(&body, slice_at(data, size));
        prefix[0] = 0x80; /* then as gRPC-Web's trailers */
    }
    struct message m = {.body = buffer_slice(&body)};
    message_add_header(&c->arena, &m, S("content-type"), S("application/grpc"));
    list_push(&c->arena, &c->turns)->response = &m;
    struct key key = {0};
    struct redactor *r = redactor_new(&key);
    redact_case(r, c);
    redactor_free(r);
    assert(count_messages(m.body) == (m.omitted.len ? 0 : 2));
    return 0;
}
