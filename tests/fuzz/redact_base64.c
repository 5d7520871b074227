/* Any bytes in a data URI leave base64 that decodes. */
#include "core/base/codec.h"
#include "tests/support/fuzz_redact.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    AUTO_BUFFER struct buffer uri = {0};
    AUTO_BUFFER struct buffer decoded = {0};
    buffer_add(&uri, S("data:;base64,"));
    base64_encode(&uri, slice_at(data, size));
    struct message *m = fuzz_redact_body(c, "text/plain", buffer_slice(&uri));
    struct slice rest = m->body;
    assert(m->omitted.len || (slice_skip(&rest, S("data:;base64,")) && base64_decode(&decoded, rest)));
    return 0;
}
