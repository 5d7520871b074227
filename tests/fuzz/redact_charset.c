/* UTF-16 stays whole units, and no bytes in a legacy charset hide the field before them. */
#include "tests/support/fuzz_redact.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct slice bytes = slice_at(data, size);
    assert(size % 2 || !slice_starts_with(bytes, S("\xFF\xFE")) ||
           fuzz_redact_body(c, "text/plain", bytes)->body.len % 2 == 0);
    static const char *const types[] = {"a/b; charset=latin1", "a/b; charset=shift_jis", "a/b; charset=gbk"};
    AUTO_CASE struct agent_case *other = case_new();
    struct slice body = arena_printf(&c->arena, "{\"surname\":\"Zqorvan\"} %.*s", FMT(bytes));
    assert(!slice_starts_with(fuzz_redact_body(other, types[size % COUNT_OF(types)], body)->body,
                              slice_head(body, 20)));
    return 0;
}
