/* What the last pass sees of Bedrock's frames. */
#include "core/base/codec.h"
#include "core/wire/bedrock.h"
#include "redact/audit.h"
#include "tests/support/support.h"

static void add_chunk(struct buffer *body, const char *json)
{
    AUTO_BUFFER struct buffer payload = {0};
    buffer_add(&payload, S("{\"bytes\":\""));
    base64_encode(&payload, slice_of(json));
    buffer_add(&payload, S("\"}"));
    eventstream_write(body, S("\13:event-type\7\0\5chunk"), buffer_slice(&payload));
}

static struct message reply_of(const struct buffer *body)
{
    static struct header type = {S_INIT("content-type"), S_INIT("application/vnd.amazon.eventstream")};
    return (struct message){
        .status = 200, .headers = {.items = &type, .count = 1}, .body = buffer_slice(body)};
}

static bool last_pass_finds(const struct buffer *body)
{
    AUTO(audit_free) struct audit audit = {0};
    audit_add(&audit, S("Rossi"), true);
    struct message reply = reply_of(body);
    return audit_finds_in_stream(&audit, &reply);
}

static void the_last_pass_joins_and_decodes(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer body = {0};
    add_chunk(&body, "{\"generation\":\"Dear Ro\"}");
    assert_false(last_pass_finds(&body));
    add_chunk(&body, "{\"generation\":\"ssi\"}");
    assert_true(last_pass_finds(&body));
    body.len = 0;
    add_chunk(&body, "{\"note\":\"Rossi\"}");
    assert_true(last_pass_finds(&body));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_pass_joins_and_decodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
