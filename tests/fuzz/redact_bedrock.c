/*
 * Each line is an event's type, a space and its JSON. The stream is omitted, or keeps each event in a sound
 * frame, and loses the address in its last one.
 */
#include "redact/redact.h"
#include "tests/support/bedrock.h"
#include "tests/support/fuzz.h"

#define MAILBOX "zqorvan.brezzle"

static void add_event(struct buffer *body, struct slice line)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice type = slice_head(slice_cut(&line, ' '), UINT8_MAX);
    if (slice_equal(type, S("chunk"))) {
        add_chunk(body, arena_copy(&arena, line).ptr);
        return;
    }
    AUTO_BUFFER struct buffer headers = {0};
    buffer_add(&headers, S("\13:event-type\7\0"));
    buffer_add_byte(&headers, (char)type.len);
    buffer_add(&headers, type);
    eventstream_write(body, buffer_slice(&headers), line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer body = {0};
    size_t events = 1;
    for (struct slice rest = slice_at(data, size); rest.len; events++)
        add_event(&body, slice_cut_line(&rest));
    add_event(&body, S("metadata {\"email\":\"" MAILBOX "@mail.test\"}"));

    AUTO_CASE struct agent_case *c = case_new();
    struct message request = {.method = S("POST"), .target = S("/model/m/converse-stream")};
    struct message reply = reply_of(&body), *response = message_borrow(&c->arena, &reply);
    struct turn *turn = list_push(&c->arena, &c->turns);
    *list_push(&c->arena, &turn->calls) = (struct call){&request, response, .kind = CALL_MODEL};
    struct key key = {0};
    struct redactor *r = redactor_new(&key);
    redact_case(r, c);
    redactor_free(r);

    struct slice rest = response->body, last = {0};
    for (struct eventstream_frame frame; eventstream_next(&rest, &frame); events--)
        last = frame.payload;
    assert(rest.len == 0 && (events == 0 || response->omitted.len) && !slice_contains(last, S(MAILBOX)));
    return 0;
}
