/* Whatever a part holds, the next one is still found and redacted. */
#include "tests/support/fuzz_redact.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    AUTO_BUFFER struct buffer body = {0};
    buffer_add(&body, S("--=_=\r\n"));
    buffer_add(&body, slice_at(data, size));
    buffer_add(&body,
               S("\r\n--=_=\r\nContent-Disposition: form-data; name=surname\r\n\r\nZqorvan\r\n--=_=--"));
    struct message *m = fuzz_redact_body(c, "multipart/form-data; boundary=\"=_=\"", buffer_slice(&body));
    assert(!slice_ends_with(m->body, S("Zqorvan\r\n--=_=--")));
    assert(m->omitted.len || slice_ends_with(m->body, S("\r\n--=_=--")));
    return 0;
}
