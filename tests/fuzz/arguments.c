/* Unfolding a form gives valid JSON, and loses no value. */
#include "core/case/arguments.h"
#include "core/wire/url.h"
#include "tests/support/fuzz.h"

static size_t count_strings(const struct json *value)
{
    size_t count = value->type == JSON_STRING;
    EACH_JSON (child, value)
        count += count_strings(child);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    size_t fields = 0;
    for (struct slice rest = slice_at(data, size), name, value; form_next(&rest, &name, &value);)
        fields++;
    const struct json *tree = arguments_of_form(&arena, slice_at(data, size));
    assert(json_is(tree, JSON_OBJECT) && count_strings(tree) == fields);
    return 0;
}
