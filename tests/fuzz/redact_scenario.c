/* A stored scenario stays JSON, and an escaped address in it is redacted whatever stands beside it. */
#include "core/base/json.h"
#include "redact/redact.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    AUTO_BUFFER struct buffer json = {0};
    struct slice text = slice_at(data, size);
    buffer_add(&json, S("{\"matches\":\"ana\\\\.zqorvan@mailbox\\\\.test\",\"expect\":"));
    buffer_add(&json, text);
    buffer_add_byte(&json, '}');
    bool was_json = json_parse(&c->arena, buffer_slice(&json), NULL);
    c->scenario = buffer_slice(&json);
    c->verdict = arena_new(&c->arena, struct verdict);
    struct redactor *r = redactor_new(&(struct key){0});
    redact_stored_case(r, c);
    redactor_free(r);
    assert(!was_json || !slice_starts_with(c->scenario, S("{\"matches\":\"ana\\\\.zqorvan")));
    assert(!was_json || !slice_starts_with(c->scenario, S("{")) || json_parse(&c->arena, c->scenario, NULL));
    return 0;
}
