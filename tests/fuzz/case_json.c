/* Whatever decodes as a case is written as valid JSON, which decodes to the same case. */
#include "tests/support/fuzz.h"

#include "core/base/utf8.h"
#include "core/case/case_json.h"

static bool rewrite(struct buffer *out, struct slice text)
{
    AUTO_ARENA struct arena scratch = {0};
    struct error err;
    const struct json *record = json_parse(&scratch, text, NULL);
    AUTO_CASE struct agent_case *c = record ? case_from_json(record, &err) : NULL;
    if (c)
        case_write_json(out, c, S(""));
    return c;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer first = {0}, second = {0};
    if (!rewrite(&first, slice_at(data, size)))
        return 0;
    assert(utf8_is_valid(buffer_slice(&first)));
    bool readable = rewrite(&second, buffer_slice(&first));
    assert(readable && slice_equal(buffer_slice(&first), buffer_slice(&second)));
    return 0;
}
