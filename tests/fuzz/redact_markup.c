/* Whatever markup follows it, an element that names a person is redacted and keeps its tags. */
#include "core/base/utf8.h"
#include "tests/support/fuzz_redact.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct slice body =
        arena_printf(&c->arena, "<a><surname>Zqorvan</surname></a>%.*s", FMT(slice_at(data, size)));
    struct message *m = fuzz_redact_body(c, "text/html", body);
    assert(!slice_contains(m->body, S(">Zqorvan</surname></a>")));
    assert(!utf8_is_valid(body) || utf8_is_valid(m->body));
    assert(m->omitted.len || slice_starts_with(m->body, S("<a><surname>")));
    return 0;
}
