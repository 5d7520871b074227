/* Walks of a value beside all the schemas that apply to each part of it. */
#include "sink/schema/checker.h"

static schema_list applicable_at(struct checker *checker, struct place *place, schema_list schemas)
{
    schema_list found = {0};
    EACH (schema, schemas) {
        place->schema = *schema;
        add_applicable_schemas(&(struct visit){checker, *schema, place->value, place}, &found);
    }
    return found;
}

/* What the parent's schemas hold a child to. Marks a member that none of them names as a key. */
static schema_list schemas_of_child(struct checker *checker, schema_list parents, struct place *child)
{
    schema_list found = {0};
    bool is_named = false;
    EACH (parent, parents) {
        if (!checker_spend(checker, 1))
            break;
        is_named |= schemas_get(checker->schemas, json_get(*parent, "properties"), child->name) != NULL;
        if (add_declared_schemas(checker, *parent, child, &found))
            continue;
        const struct json *rest = schema_of_the_rest(*parent, child);
        if (!rest)
            rest =
                json_get(*parent, child->step == STEP_ELEMENT ? "unevaluatedItems" : "unevaluatedProperties");
        if (json_first(rest))
            *list_push(&checker->arena, &found) = rest;
    }
    if (child->step == STEP_MEMBER && found.count && !is_named)
        child->step = STEP_KEY;
    return found;
}

/* An object whose schemas name no member at all is documented as free-form. */
static bool lists_members(schema_list schemas)
{
    EACH (schema, schemas)
        if (json_first(json_get(*schema, "properties")))
            return true;
    return false;
}

static void find_undocumented(const struct visit *v, struct place place, schema_list schemas)
{
    if (!place.value->first || schemas.count == 0)
        return;
    schemas = applicable_at(v->checker, &place, schemas);
    bool is_listed = place.value->type == JSON_OBJECT && lists_members(schemas);
    size_t index = 0;
    EACH_JSON (value, place.value) {
        struct place child = place_of_child(v->checker, &place, value, index++);
        schema_list own = schemas_of_child(v->checker, schemas, &child);
        if (own.count == 0 && is_listed)
            report_at(v, &child, MISFIT_UNKNOWN, "is not documented");
        find_undocumented(v, child, own);
    }
}

void report_undocumented(const struct visit *v)
{
    struct visit whole = *v;
    whole.keyword = "properties";
    find_undocumented(&whole, *v->place, (schema_list){&whole.schema, 1, 1});
}

/* As a form writes a list: a[0]=x&a[1]=y. */
static bool is_numbered(const struct json *value)
{
    uint64_t index;
    EACH_JSON (member, value)
        if (!slice_to_u64(member->key, &index))
            return false;
    return value->type == JSON_OBJECT && value->count > 0;
}

static const struct json *scalar_spelled(struct arena *arena, const struct json *string)
{
    struct slice text = json_text(arena, string);
    if (text.len == 0 || slice_equal_nocase(text, S("null")))
        text = S("null");
    else if (slice_is_one_of(text, "true false")) /* Python writes True */
        text = slice_equal_nocase(text, S("true")) ? S("true") : S("false");
    else if (!is_digit(text.ptr[text.len - 1]) || !(is_digit(text.ptr[0]) || text.ptr[0] == '-'))
        return NULL;
    while (text.len > 1 && text.ptr[0] == '0' && is_digit(text.ptr[1]))
        text = slice_from(text, 1);
    return json_parse(arena, text, NULL);
}

const struct json *value_from_text(struct arena *arena, const struct json *type, const struct json *value)
{
    if (type_admits(type, value))
        return value;
    const struct json *scalar = value->type == JSON_STRING ? scalar_spelled(arena, value) : NULL;
    if (scalar && type_admits(type, scalar))
        return scalar;
    if (!type_admits(type, &(struct json){.type = JSON_ARRAY}) ||
        (value->type != JSON_STRING && !is_numbered(value)))
        return value;
    struct json *list = arena_array(arena, struct json, 2);
    list[0] = list[1] = *value;
    list[0].type = JSON_ARRAY;
    if (value->type == JSON_STRING) {
        list[0].first = &list[1];
        list[0].count = 1;
        list[1].next = NULL;
    }
    return list;
}

/* The first schema to state a type that the text can be read as decides. */
static const struct json *typed(struct arena *arena, schema_list schemas, const struct json *value)
{
    EACH (schema, schemas) {
        const struct json *type = json_get(*schema, "type"), *read = value_from_text(arena, type, value);
        if (type && type_admits(type, read))
            return read;
    }
    return value;
}

static void write_typed(struct checker *checker, struct buffer *out, struct place place, schema_list schemas)
{
    schemas = applicable_at(checker, &place, schemas);
    if (place.depth < JSON_MAX_DEPTH)
        place.value = typed(&checker->arena, schemas, place.value);
    bool is_object = place.value->type == JSON_OBJECT;
    if (!is_object && place.value->type != JSON_ARRAY) {
        buffer_add(out, place.value->raw);
        return;
    }
    buffer_add_byte(out, is_object ? '{' : '[');
    size_t index = 0;
    EACH_JSON (value, place.value) {
        if (index)
            buffer_add_byte(out, ',');
        if (is_object)
            buffer_printf(out, "\"%.*s\":", FMT(value->key));
        struct place child = place_of_child(checker, &place, value, index++);
        schema_list own = schemas_of_child(checker, schemas, &child);
        write_typed(checker, out, child, own);
    }
    buffer_add_byte(out, is_object ? '}' : ']');
}

void schema_write_typed(const struct schemas *schemas, struct buffer *out, const struct json *schema,
                        const struct json *from_text)
{
    AUTO(checker_free)
    struct checker checker =
        checker_for(schemas, from_text, (struct schema_check){.from_text = true, .ignores_direction = true});
    write_typed(&checker, out, (struct place){.value = from_text}, (schema_list){&schema, 1, 1});
}
