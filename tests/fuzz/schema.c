/* Given [SCHEMA, VALUE]: any check ends, a survey agrees with it, and typing a form gives JSON. */
#include "sink/schema/schema.h"
#include "tests/support/fuzz.h"

static bool gave_up(misfit_list misfits)
{
    return misfits.count && strcmp(misfits.items->keyword, KEYWORD_UNCHECKED) == 0;
}

static void check(struct arena *arena, const struct json *schema, const struct json *value,
                  enum schema_dialect dialect)
{
    struct schemas *schemas = schemas_new(schema, dialect);
    misfit_list few = schema_check(schemas, arena, schema, value, (struct schema_check){0});
    misfit_list all = schema_check(schemas, arena, schema, value, (struct schema_check){.surveys = true});
    assert(gave_up(few) || gave_up(all) || (few.count == 0) == (all.count == 0));
    misfit_list of_text =
        schema_check(schemas, arena, schema, value, (struct schema_check){IN_RESPONSE, true, true});
    EACH (misfit, of_text)
        assert(misfit->problem.len && misfit->keyword);
    AUTO_BUFFER struct buffer typed = {0};
    schema_write_typed(schemas, &typed, schema, value);
    assert(json_parse(arena, buffer_slice(&typed), NULL));
    schemas_free(schemas);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const struct json *pair = json_parse(&arena, slice_at(data, size), NULL);
    if (json_is(pair, JSON_ARRAY) && pair->count >= 2)
        check(&arena, pair->first, pair->first->next, pair->count > 2 ? SCHEMA_OPENAPI_30 : SCHEMA_2020);
    return 0;
}
