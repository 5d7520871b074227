/* Redaction ends on any input, and keeps JSON valid and UTF-8 whole. */
#include "redact/redact.h"
#include "core/base/json.h"
#include "core/base/utf8.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice text = slice_at(data, size);
    struct key key = {0};
    struct redactor *r = redactor_new(&key);
    AUTO_BUFFER struct buffer out = {0};
    AUTO_ARENA struct arena arena = {0};
    redact_text(r, text, &out);
    redactor_free(r);
    assert(!json_parse(&arena, text, NULL) || json_parse(&arena, buffer_slice(&out), NULL));
    assert(!utf8_is_valid(text) || utf8_is_valid(buffer_slice(&out)));
    return 0;
}
