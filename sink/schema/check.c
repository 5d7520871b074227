/* Applies a schema to a value, keyword by keyword, within a budget. */
#include "sink/schema/checker.h"

enum {
    STEPS_PER_CHECK = 1000 * 1000,
    STEPS_PER_BYTE = 128,
    STEPS_PER_SCHEMA = 4,
    MAX_NESTING = 4 * JSON_MAX_DEPTH,
    MAX_SCRATCH_BYTES = 256 * 1024 * 1024,
};

enum {
    NUMBERS = 1 << JSON_NUMBER,
    STRINGS = 1 << JSON_STRING,
    ARRAYS = 1 << JSON_ARRAY,
    OBJECTS = 1 << JSON_OBJECT,
    ANYTHING = 2 * OBJECTS - 1,
};

static const struct keyword {
    struct slice name;
    unsigned types; /* of the values that it concerns */
    keyword_check *check;
} keywords[] = {
    {S_INIT("$ref"), ANYTHING, check_reference},
    {S_INIT("$dynamicRef"), ANYTHING, check_reference},
    {S_INIT("allOf"), ANYTHING, check_all},
    {S_INIT("anyOf"), ANYTHING, check_any},
    {S_INIT("oneOf"), ANYTHING, check_one},
    {S_INIT("not"), ANYTHING, check_not},
    {S_INIT("if"), ANYTHING, check_if},
    {S_INIT("const"), ANYTHING, check_const},
    {S_INIT("enum"), ANYTHING, check_enum},
    {S_INIT("format"), NUMBERS | STRINGS, check_format},
    {S_INIT("minimum"), NUMBERS, check_minimum},
    {S_INIT("maximum"), NUMBERS, check_maximum},
    {S_INIT("exclusiveMinimum"), NUMBERS, check_exclusive_minimum},
    {S_INIT("exclusiveMaximum"), NUMBERS, check_exclusive_maximum},
    {S_INIT("multipleOf"), NUMBERS, check_multiple},
    {S_INIT("minLength"), STRINGS, check_least_size},
    {S_INIT("maxLength"), STRINGS, check_most_size},
    {S_INIT("pattern"), STRINGS, check_pattern},
    {S_INIT("minItems"), ARRAYS, check_least_size},
    {S_INIT("maxItems"), ARRAYS, check_most_size},
    {S_INIT("uniqueItems"), ARRAYS, check_unique},
    {S_INIT("contains"), ARRAYS, check_contains},
    {S_INIT("unevaluatedItems"), ARRAYS, check_unevaluated},
    {S_INIT("required"), OBJECTS, check_required},
    {S_INIT("minProperties"), OBJECTS, check_least_size},
    {S_INIT("maxProperties"), OBJECTS, check_most_size},
    {S_INIT("propertyNames"), OBJECTS, check_property_names},
    {S_INIT("dependencies"), OBJECTS, check_dependencies},
    {S_INIT("dependentRequired"), OBJECTS, check_dependencies},
    {S_INIT("dependentSchemas"), OBJECTS, check_dependencies},
    {S_INIT("unevaluatedProperties"), OBJECTS, check_unevaluated},
    {S_INIT("discriminator"), OBJECTS, check_discriminator},
};

struct checker checker_for(const struct schemas *schemas, const struct json *value, struct schema_check how)
{
    return (struct checker){
        .schemas = schemas, .how = how, .steps = STEPS_PER_CHECK + STEPS_PER_BYTE * value->raw.len};
}

void checker_free(struct checker *checker)
{
    map_free(&checker->trials);
    arena_free(&checker->arena);
}

bool checker_spend(struct checker *checker, size_t steps)
{
    checker->steps -= min_size(steps, checker->steps);
    if (checker->nesting > MAX_NESTING || checker->arena.held_bytes > MAX_SCRATCH_BYTES)
        checker->steps = 0;
    return checker->steps > 0;
}

bool checker_matches(struct checker *checker, struct slice pattern, struct slice text)
{
    if (!checker_spend(checker, STEPS_PER_SCHEMA))
        return false;
    enum pattern_result result = patterns_match(checker->schemas->patterns, pattern, text, &checker->steps);
    if (result == PATTERN_TOO_COSTLY)
        checker->steps = 0;
    return result == PATTERN_MATCHES;
}

struct place place_of_child(struct checker *checker, const struct place *parent, const struct json *child,
                            size_t index)
{
    return (struct place){
        .parent = parent,
        .value = child,
        .name = json_key(&checker->arena, child),
        .index = index,
        .depth = parent->depth + 1,
        .step = parent->value->type == JSON_OBJECT ? STEP_MEMBER : STEP_ELEMENT,
    };
}

static void check_keywords(struct visit *v)
{
    EACH_JSON (argument, v->schema) {
        for (const struct keyword *k = keywords; k < keywords + COUNT_OF(keywords); k++) {
            if (!(k->types & 1U << v->value->type) || !slice_equal(k->name, argument->key))
                continue;
            v->keyword = k->name.ptr;
            k->check(v, argument);
            break;
        }
    }
    if (v->value->type == JSON_OBJECT)
        check_members(v);
    else if (v->value->type == JSON_ARRAY)
        check_elements(v);
}

/* Heeded in every dialect and beside a `$ref`, since that is how contracts are written. */
static bool is_nullable(const struct json *schema)
{
    return json_is(json_get(schema, "nullable"), JSON_TRUE) ||
           json_is(json_get(schema, "x-nullable"), JSON_TRUE);
}

static void check_object_schema(struct visit v)
{
    const struct json *reference = json_get(v.schema, "$ref"), *type = json_get(v.schema, "type");
    if (v.value->type == JSON_NULL && is_nullable(v.schema))
        return;
    if (reference && v.checker->schemas->dialect == SCHEMA_OPENAPI_30) {
        check_reference(&v, reference);
        return;
    }
    struct place place = *v.place;
    v.place = &place;
    if (v.checker->how.from_text)
        v.value = place.value = value_from_text(&v.checker->arena, type, v.value);
    v.keyword = "type";
    if (type_admits(type, v.value))
        check_keywords(&v);
    else
        check_type(&v, type);
}

static void apply(struct visit v)
{
    if (!v.schema || !checker_spend(v.checker, STEPS_PER_SCHEMA + v.schema->count + v.value->count))
        return;
    v.checker->nesting++;
    if (v.schema->type == JSON_OBJECT)
        check_object_schema(v);
    else if (v.schema->type == JSON_FALSE)
        report_at(&v, v.place,
                  v.place->parent && v.place->step != STEP_ELEMENT ? MISFIT_UNKNOWN : MISFIT_WRONG,
                  "is not allowed");
    v.checker->nesting--;
}

struct trial {
    struct trial_key {
        const struct json *schema, *value, *whole_schema;
        uintptr_t is_inherited; /* wide, so that the key has no padding */
    } key;
    enum { TRIAL_DUE, TRIAL_UNDER_WAY, TRIAL_DONE } state;
    misfit_list misfits;
};

misfit_list visit_try(const struct visit *v, const struct json *schema, bool is_inherited)
{
    struct checker *checker = v->checker;
    if (!checker_spend(checker, 1))
        return (misfit_list){0};
    struct trial_key key = {schema, v->value, v->place->schema, is_inherited};
    struct trial *trial = map_get(&checker->trials, slice_at(&key, sizeof(key)));
    if (!trial) {
        trial = arena_new(&checker->arena, struct trial);
        trial->key = key;
        map_put(&checker->trials, slice_at(&trial->key, sizeof(key)), trial);
    }
    if (trial->state == TRIAL_UNDER_WAY) {
        checker->cycles++; /* a schema that comes back to itself asks nothing more */
        return (misfit_list){0};
    }
    if (trial->state == TRIAL_DUE) {
        size_t cycles = checker->cycles;
        trial->state = TRIAL_UNDER_WAY;
        trial->misfits = (misfit_list){0};
        apply((struct visit){checker, schema, v->value, v->place, &trial->misfits, is_inherited, "not"});
        /* A result that took a cycle on trust holds only for the way by which it was reached. */
        trial->state = cycles == checker->cycles ? TRIAL_DONE : TRIAL_DUE;
    }
    return trial->misfits;
}

void visit_child(const struct visit *v, struct place child, const struct json *schema)
{
    child.schema = schema;
    apply((struct visit){v->checker, schema, child.value, &child, v->misfits, false, "not"});
}

bool visit_child_fits(const struct visit *v, struct place child, const struct json *schema)
{
    misfit_list misfits = {0};
    visit_child(&(struct visit){.checker = v->checker, .misfits = &misfits}, child, schema);
    return misfits.count == 0;
}

misfit_list schema_check(const struct schemas *schemas, struct arena *arena, const struct json *schema,
                         const struct json *value, struct schema_check how)
{
    misfit_list found = {0}, kept = {0};
    if (!schema || !value)
        return kept;
    AUTO(checker_free) struct checker checker = checker_for(schemas, value, how);
    struct place whole = {.value = value, .schema = schema};
    struct visit v = {&checker, schema, value, &whole, &found, false, "not"};
    apply(v);
    if (how.finds_undocumented)
        report_undocumented(&v);
    if (checker.steps == 0) {
        *list_push(arena, &kept) = (struct misfit){
            .problem = S("takes too much work to check against its schema"),
            .keyword = KEYWORD_UNCHECKED,
        };
        return kept;
    }
    EACH (misfit, found) {
        misfit->field = arena_copy(arena, misfit->field);
        misfit->shape = arena_copy(arena, misfit->shape);
        misfit->problem = arena_copy(arena, misfit->problem);
        misfit->text = arena_copy(arena, misfit->text);
        *list_push(arena, &kept) = *misfit;
    }
    return kept;
}
