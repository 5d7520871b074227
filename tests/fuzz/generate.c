/* For any schema the generator ends, writes JSON, writes it again for that seed, and is right if it says
 * "fits". */
#include "sink/schema/generate.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const struct json *schema = json_parse(&arena, slice_at(data, size), NULL);
    if (!schema)
        return 0;
    struct schemas *schemas = schemas_new(schema, size % 2 ? SCHEMA_2020 : SCHEMA_OPENAPI_30);
    struct generation how = {.direction = IN_RESPONSE, .seed = size, .sparse = size % 3 == 0};
    AUTO_BUFFER struct buffer first = {0};
    AUTO_BUFFER struct buffer second = {0};
    bool fits = schema_generate(schemas, &first, schema, how);
    assert(schema_generate(schemas, &second, schema, how) == fits);
    assert(slice_equal(buffer_slice(&first), buffer_slice(&second)));
    const struct json *value = json_parse(&arena, buffer_slice(&first), NULL);
    assert(value);
    assert(
        !fits ||
        !schema_check(schemas, &arena, schema, value, (struct schema_check){.direction = IN_RESPONSE}).count);
    schemas_free(schemas);
    return 0;
}
