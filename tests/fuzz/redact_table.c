/* A column that names a person is redacted, whatever rows follow. */
#include "core/base/utf8.h"
#include "tests/support/fuzz_redact.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct slice body = arena_printf(&c->arena, "sku,surname\n1,Zqorvan\n%.*s", FMT(slice_at(data, size)));
    struct message *m = fuzz_redact_body(c, "text/csv", body);
    assert(!slice_starts_with(m->body, S("sku,surname\n1,Zqorvan")));
    assert(!utf8_is_valid(body) || utf8_is_valid(m->body));
    return 0;
}
