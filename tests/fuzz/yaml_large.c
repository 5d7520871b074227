/* Any input gives an error with its place, or JSON. */
#include "core/base/yaml_large.h"
#include "core/base/json.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct converted_yaml result;
    struct error err;
    if (!yaml_to_json(&arena, "f", slice_at(data, size), &result, &err))
        assert(slice_starts_with(slice_of(err.cause), S("f:")) && err.hint[0]);
    else if (!json_parse(&arena, result.json, &err))
        assert(strstr(err.cause, "more than")); /* aliases can pass the limits of depth and size */
    return 0;
}
