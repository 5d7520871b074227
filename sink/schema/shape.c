#include "sink/schema/shape.h"

enum { MAX_PARTS = 128, MAX_CHOICES = 1024 };

struct gathering {
    const struct schemas *schemas;
    struct arena *arena;
    struct shape shape;
    size_t choice;
    bool lean;
    struct slice named_by; /* the reference that a discriminator would name */
};

static unsigned type_named(const struct json *name)
{
    static const struct slice names[] = {S_INIT("\"object\""), S_INIT("\"array\""),   S_INIT("\"string\""),
                                         S_INIT("\"number\""), S_INIT("\"integer\""), S_INIT("\"boolean\""),
                                         S_INIT("\"null\"")};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (slice_equal(name->raw, names[i]))
            return 1u << i == TYPE_NUMBER ? TYPE_NUMBER | TYPE_INTEGER : 1u << i;
    return TYPE_ANY;
}

static unsigned types_of(const struct schemas *schemas, const struct json *schema)
{
    const struct json *type = json_get(schema, "type");
    if (!type)
        return TYPE_ANY;
    unsigned types = type->type == JSON_ARRAY ? 0 : type_named(type);
    EACH_JSON (name, type)
        types |= type_named(name);
    if (schemas_dialect(schemas) == SCHEMA_OPENAPI_30 && json_is(json_get(schema, "nullable"), JSON_TRUE))
        types |= TYPE_NULL;
    return types;
}

static size_t choose(struct gathering *g, size_t count)
{
    size_t chosen = g->choice % count;
    g->choice /= count;
    g->shape.choices = min_size(g->shape.choices * count, MAX_CHOICES);
    return chosen;
}

/* An id comes before the object that it expands to, and anything before null. */
static int branch_rank(const struct gathering *g, const struct json *branch)
{
    unsigned types = types_of(g->schemas, schema_resolve(g->schemas, branch));
    if (types == TYPE_NULL)
        return g->lean ? 0 : 3;
    return types & (TYPE_OBJECT | TYPE_ARRAY) ? 2 : 1;
}

static const struct json *choose_branch(struct gathering *g, const struct json *branches)
{
    size_t skip = choose(g, branches->count);
    for (int rank = 0;; rank++)
        EACH_JSON (branch, branches)
            if (branch_rank(g, branch) == rank && skip-- == 0)
                return branch;
}

static void gather(struct gathering *g, const struct json *schema);

static void gather_branch(struct gathering *g, const struct json *schema, const char *keyword)
{
    const struct json *branches = json_get(schema, keyword);
    if (!json_first(branches))
        return;
    const struct json *branch = choose_branch(g, branches);
    EACH_JSON (other, branches) {
        if (other != branch && strcmp(keyword, "oneOf") == 0 && g->shape.rivals.count < MAX_PARTS)
            *list_push(g->arena, &g->shape.rivals) = other;
        g->shape.is_expandable |= json_path(schema_resolve(g->schemas, other), "properties.id") != NULL;
    }
    if (json_get(branch, "$ref"))
        g->named_by = S("");
    gather(g, branch);
}

static void gather_condition(struct gathering *g, const struct json *schema)
{
    if (!json_get(schema, "if"))
        return;
    bool holds = choose(g, 2) == 0;
    if (holds)
        gather(g, json_get(schema, "if"));
    gather(g, json_get(schema, holds ? "then" : "else"));
}

static void gather(struct gathering *g, const struct json *schema)
{
    if (json_is(schema, JSON_FALSE))
        g->shape.types = 0;
    if (!json_is(schema, JSON_OBJECT) || g->shape.parts.count == MAX_PARTS)
        return;
    EACH (part, g->shape.parts)
        if (*part == schema)
            return;
    struct slice reference = json_text(g->arena, json_get(schema, "$ref"));
    if (reference.len && !g->named_by.len)
        g->named_by = reference;
    if (reference.len && schemas_dialect(g->schemas) == SCHEMA_OPENAPI_30) {
        gather(g, schema_resolve(g->schemas, schema));
        return;
    }
    *list_push(g->arena, &g->shape.parts) = schema;
    g->shape.types &= types_of(g->schemas, schema);
    if (reference.len)
        gather(g, schemas_look_up(g->schemas, reference));
    EACH_JSON (part, json_get(schema, "allOf"))
        gather(g, part);
    gather_branch(g, schema, "oneOf");
    gather_branch(g, schema, "anyOf");
    gather_condition(g, schema);
}

static struct slice last_name(struct slice reference)
{
    return slice_from(reference, slice_find_last_byte(reference, '/') + 1);
}

static void find_tag(struct gathering *g)
{
    const struct json *discriminator = shape_get(&g->shape, "discriminator");
    if (!discriminator || !g->named_by.len)
        return;
    const struct json *name = json_get(discriminator, "propertyName");
    g->shape.tag_name = json_text(g->arena, name ? name : discriminator); /* Swagger 2 has only the name */
    g->shape.tag = last_name(g->named_by);
    EACH_JSON (entry, json_get(discriminator, "mapping"))
        if (slice_equal(last_name(json_text(g->arena, entry)), g->shape.tag)) {
            g->shape.tag = json_key(g->arena, entry);
            return;
        }
}

struct shape shape_of(const struct schemas *schemas, struct arena *arena, schema_list all, size_t choice,
                      bool lean)
{
    struct gathering g = {schemas, arena, {.types = TYPE_ANY, .choices = 1}, choice, lean, {0}};
    EACH (schema, all)
        gather(&g, *schema);
    find_tag(&g);
    return g.shape;
}

const struct json *shape_get(const struct shape *shape, const char *keyword)
{
    EACH (part, shape->parts) {
        const struct json *value = json_get(*part, keyword);
        if (value)
            return value;
    }
    return NULL;
}

size_t shape_at_least(const struct shape *shape, const char *keyword)
{
    size_t least = 0;
    int64_t count;
    EACH (part, shape->parts)
        if (json_to_int(json_get(*part, keyword), &count) && count >= 0)
            least = max_size(least, (size_t)count);
    return least;
}

size_t shape_at_most(const struct shape *shape, const char *keyword)
{
    size_t most = SIZE_MAX;
    int64_t count;
    EACH (part, shape->parts)
        if (json_to_int(json_get(*part, keyword), &count) && count >= 0)
            most = min_size(most, (size_t)count);
    return most;
}

static unsigned suggested_type(const struct shape *shape)
{
    static const struct {
        const char *keywords;
        unsigned type;
    } signs[] = {
        {"properties required additionalProperties patternProperties minProperties", TYPE_OBJECT},
        {"items prefixItems minItems contains", TYPE_ARRAY},
        {"minimum maximum exclusiveMinimum exclusiveMaximum multipleOf", TYPE_NUMBER},
        {"pattern format minLength maxLength", TYPE_STRING},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        EACH (part, shape->parts)
            EACH_JSON (keyword, *part)
                if (shape->types & signs[i].type && slice_is_one_of(keyword->key, signs[i].keywords))
                    return signs[i].type;
    return TYPE_STRING;
}

unsigned shape_type(const struct shape *shape, size_t round)
{
    enum { ROUNDS_OF_THE_LIKELIEST = 4 };
    if (!shape->types)
        return 0;
    unsigned type = shape->types & (shape->types - 1) ? suggested_type(shape) : shape->types;
    if (!(type & shape->types))
        type = shape->types & -shape->types;
    for (size_t i = ROUNDS_OF_THE_LIKELIEST; i <= round; i++)
        do
            type = type == TYPE_NULL ? TYPE_OBJECT : type << 1;
        while (!(type & shape->types));
    return type;
}

bool shape_takes_null(const struct shape *shape)
{
    const struct json *listed = shape_get(shape, "enum");
    bool is_listed = !listed;
    EACH_JSON (value, listed)
        is_listed |= value->type == JSON_NULL;
    return shape->types & TYPE_NULL && is_listed;
}

schema_list shape_member(const struct schemas *schemas, struct arena *arena, const struct shape *shape,
                         struct slice name)
{
    schema_list all = {0};
    EACH (part, shape->parts) {
        size_t before = all.count;
        EACH_JSON (property, json_get(*part, "properties"))
            if (slice_equal(json_key(arena, property), name))
                *list_push(arena, &all) = property;
        EACH_JSON (property, json_get(*part, "patternProperties"))
            if (schema_pattern_matches(schemas, json_key(arena, property), name))
                *list_push(arena, &all) = property;
        if (all.count == before && json_get(*part, "additionalProperties"))
            *list_push(arena, &all) = json_get(*part, "additionalProperties");
    }
    if (!all.count && shape_get(shape, "unevaluatedProperties"))
        *list_push(arena, &all) = shape_get(shape, "unevaluatedProperties");
    return all;
}

schema_list shape_element(struct arena *arena, const struct shape *shape, size_t index)
{
    schema_list all = {0};
    EACH (part, shape->parts) {
        const struct json *prefix = json_get(*part, "prefixItems"), *rest = json_get(*part, "items");
        if (json_is(rest, JSON_ARRAY)) {
            prefix = rest;
            rest = json_get(*part, "additionalItems");
        }
        const struct json *own = json_first(prefix);
        for (size_t i = 0; own && i < index; i++)
            own = own->next;
        if (own || rest)
            *list_push(arena, &all) = own ? own : rest;
    }
    return all;
}
