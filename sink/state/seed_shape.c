#include "core/wire/url.h"
#include "sink/contract/contract.h"
#include "sink/state/seed.h"

/* The schema of a successful answer. */
static const struct json *answer_schema(const struct contract *contract, const char *method,
                                        struct slice host, struct slice target)
{
    const struct message request = {
        .method = slice_of(method), .scheme = S("https"), .host = host, .target = target};
    const struct endpoint *endpoint = contract_route(contract, &request).endpoint;
    if (!endpoint)
        return NULL;
    EACH (response, endpoint->responses) {
        const struct payload *payload = payload_for(response->payloads, S(""));
        if (slice_starts_with(response->status, S("2")) && payload && payload->schema)
            return payload->schema;
    }
    return NULL;
}

/* A record or a list may come in an envelope, under a usual name or the collection's own. */
static const struct json *unwrapped(const struct schemas *schemas, const struct json *schema,
                                    struct slice name, bool is_list)
{
    if (!schema)
        return NULL;
    if (is_list ? schema_element(schemas, schema) != NULL : schema_member(schemas, schema, S("id")) != NULL)
        return is_list ? schema_element(schemas, schema) : schema;
    const struct slice wrappers[] = {is_list ? name : slice_head(name, name.len - 1), S("data"), S("items"),
                                     S("results"), S("value")};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        const struct json *inner = schema_member(schemas, schema, wrappers[i]);
        if (inner && (is_list ? schema_element(schemas, inner) : schema_member(schemas, inner, S("id"))))
            return is_list ? schema_element(schemas, inner) : inner;
    }
    return is_list ? NULL : schema;
}

struct record_shape record_shape_of(const struct contract *contract, struct slice host,
                                    struct slice collection)
{
    if (!contract)
        return (struct record_shape){0};
    AUTO_ARENA struct arena scratch = {0};
    const struct schemas *schemas = contract_schemas(contract);
    struct slice name = target_last_segment(collection),
                 item = arena_printf(&scratch, "%.*s/1", FMT(collection));
    const struct json *schema = unwrapped(schemas, answer_schema(contract, "GET", host, item), name, false);
    if (!schema)
        schema = unwrapped(schemas, answer_schema(contract, "GET", host, collection), name, true);
    if (!schema)
        schema = unwrapped(schemas, answer_schema(contract, "POST", host, collection), name, false);
    return (struct record_shape){schemas, schema};
}

void record_write_typed(struct record_shape shape, struct buffer *out, const struct json *record)
{
    schema_write_typed(shape.schemas, out, shape.schema, record);
}

/* From 0, for a field that is no id, upwards. */
static int rank_as_id(struct slice field, struct slice collection)
{
    if (slice_is_one_of(field, "id _id"))
        return 3;
    if (!slice_ends_with_nocase(field, S("id")) || slice_is_one_of(field, "uuid guid uid sid"))
        return slice_is_one_of(field, "uuid guid uid sid sku");
    struct slice noun = slice_head(field, field.len - strlen("id"));
    while (noun.len && !is_alnum(noun.ptr[noun.len - 1]))
        noun.len--;
    /* Without its last letter, "company" starts "companies". */
    return noun.len > 2 && collection.len <= noun.len + 2 &&
                   slice_starts_with_nocase(collection, slice_head(noun, noun.len - 1))
               ? 2
               : 0;
}

struct slice record_id_field(struct arena *arena, const struct json *record, struct slice collection)
{
    struct slice best = {0}, name = target_last_segment(collection);
    EACH_JSON (member, record)
        if (rank_as_id(json_key(arena, member), name) > rank_as_id(best, name))
            best = json_key(arena, member);
    return best;
}
