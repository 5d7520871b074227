#include "redact/audit.h"
#include "tests/support/fuzz.h"

/* Whatever precedes it, a value that stands apart is found. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, slice_at(data, size));
    buffer_add(&text, S("  Amelia"));
    AUTO(audit_free) struct audit audit = {0};
    audit_add(&audit, slice_head(slice_at(data, size), 100), false);
    audit_allow(&audit, slice_at(data, size));
    audit_add(&audit, S("amelia"), true);
    assert(audit_finds(&audit, buffer_slice(&text)));
    return 0;
}
