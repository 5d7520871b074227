/* The keywords that apply other schemas to the same value. */
#include "sink/schema/checker.h"

/* How far a misfit puts a value from a branch. */
enum { COST_INNER = 1, COST_OWN = 4, COST_FIELD = 10, COST_TAG = 1000, COST_KIND = 1000 * 1000 };

static bool fits(const struct visit *v, const struct json *schema)
{
    return visit_try(v, schema, true).count == 0;
}

void check_reference(const struct visit *v, const struct json *argument)
{
    const struct json *target = schemas_look_up(v->checker->schemas, json_text(&v->checker->arena, argument));
    visit_adopt(v, visit_try(v, target, v->is_inherited));
}

/* A lone `allOf` is how OpenAPI 3.0 puts a remark beside a reference; anything more extends a base. */
static bool extends(const struct visit *v, const struct json *all)
{
    return v->is_inherited || all->count > 1 || json_get(v->schema, "properties");
}

void check_all(const struct visit *v, const struct json *argument)
{
    EACH_JSON (part, argument)
        visit_adopt(v, visit_try(v, part, extends(v, argument)));
}

void check_not(const struct visit *v, const struct json *argument)
{
    if (fits(v, argument))
        report(v, "is of a kind that is not allowed");
}

void check_if(const struct visit *v, const struct json *argument)
{
    visit_adopt(v, visit_try(v, json_get(v->schema, fits(v, argument) ? "then" : "else"), true));
}

static const struct json *schema_named(const struct schemas *schemas, struct slice name)
{
    const struct json *found =
        schemas_get(schemas, schemas_look_up(schemas, S("#/components/schemas")), name);
    return found ? found : schemas_get(schemas, schemas_look_up(schemas, S("#/definitions")), name);
}

/* The schema that the value names through the visit's discriminator, or NULL. */
static const struct json *discriminated(const struct visit *v)
{
    const struct schemas *schemas = v->checker->schemas;
    struct arena *arena = &v->checker->arena;
    const struct json *discriminator = json_get(v->schema, "discriminator");
    const struct json *property = /* Swagger 2 gives only the name */
        json_is(discriminator, JSON_STRING) ? discriminator : json_get(discriminator, "propertyName");
    const struct json *tag = property ? schemas_get(schemas, v->value, json_text(arena, property)) : NULL;
    if (!tag)
        return NULL;
    const struct json *mapped =
        schemas_get(schemas, json_get(discriminator, "mapping"), json_text(arena, tag));
    struct slice name = json_text(arena, mapped ? mapped : tag);
    return mapped && slice_starts_with(name, S("#")) ? schemas_look_up(schemas, name)
                                                     : schema_named(schemas, name);
}

static const struct json *discriminated_branch(const struct visit *v, const struct json *branches)
{
    const struct json *named = discriminated(v);
    EACH_JSON (branch, named ? branches : NULL)
        if (schema_referent(v->checker->schemas, branch) == named)
            return branch;
    return NULL;
}

/* The schema that extends the visit's and that the value names, or NULL. */
static const struct json *discriminated_heir(const struct visit *v)
{
    if (v->is_inherited || json_get(v->schema, "oneOf") || json_get(v->schema, "anyOf"))
        return NULL;
    const struct json *named = discriminated(v);
    return json_get(named, "allOf") ? named : NULL;
}

void check_discriminator(const struct visit *v, const struct json *argument UNUSED)
{
    visit_adopt(v, visit_try(v, discriminated_heir(v), true));
}

static bool is_of_other_kind(const struct visit *v, const struct misfit *misfit)
{
    return misfit->depth == v->place->depth && slice_is_one_of(slice_of(misfit->keyword), "type const enum");
}

static size_t distance(const struct visit *v, misfit_list misfits)
{
    size_t cost = 0;
    EACH (misfit, misfits) {
        if (is_of_other_kind(v, misfit))
            return COST_KIND;
        if (misfit->depth > v->place->depth + 1)
            cost += COST_INNER;
        else if (strcmp(misfit->keyword, "const") == 0)
            cost += COST_TAG;
        else
            cost += misfit->kind == MISFIT_WRONG ? COST_OWN : COST_FIELD;
    }
    return cost;
}

/* "must be an integer or null" */
static void report_kinds(struct visit v, const struct json *branches)
{
    AUTO_BUFFER struct buffer kinds = {0};
    EACH_JSON (branch, branches) {
        misfit_list misfits = visit_try(&v, branch, true);
        EACH (misfit, misfits) {
            struct slice kind = misfit->problem;
            if (is_of_other_kind(&v, misfit) && slice_skip(&kind, S("must be ")) &&
                !slice_contains(buffer_slice(&kinds), kind))
                buffer_printf(&kinds, "%s%.*s", kinds.len ? " or " : "", FMT(kind));
        }
    }
    v.keyword = "type";
    report(&v, "must be %.*s", FMT(buffer_slice(&kinds)));
}

/* Counts the branches that fit, up to `enough`. If none does, reports what keeps it from the nearest. */
static size_t choose(const struct visit *v, const struct json *branches, size_t enough)
{
    const struct json *named = discriminated_branch(v, branches);
    if (named) {
        visit_adopt(v, visit_try(v, named, true));
        return 1;
    }
    misfit_list nearest = {0};
    size_t fitting = 0, least = SIZE_MAX;
    EACH_JSON (branch, branches) {
        misfit_list misfits = visit_try(v, branch, true);
        if (misfits.count == 0 && ++fitting == enough)
            break;
        if (distance(v, misfits) < least) {
            least = distance(v, misfits);
            nearest = misfits;
        }
    }
    if (fitting == 0 && least == COST_KIND)
        report_kinds(*v, branches);
    else if (fitting == 0)
        visit_adopt(v, nearest);
    return fitting;
}

void check_any(const struct visit *v, const struct json *argument)
{
    choose(v, argument, 1);
}

void check_one(const struct visit *v, const struct json *argument)
{
    /* Text can spell both a string and a number. */
    if (choose(v, argument, v->checker->how.from_text ? 1 : 2) > 1)
        report(v, "fits more than one of the alternatives, and must fit exactly one");
}

static void add_from(const struct visit *v, const struct json *schema, bool is_inherited, schema_list *found)
{
    struct visit inner = *v;
    inner.schema = schema;
    inner.is_inherited = is_inherited;
    v->checker->nesting++;
    add_applicable_schemas(&inner, found);
    v->checker->nesting--;
}

static void add_branches(const struct visit *v, const struct json *branches, schema_list *found)
{
    const struct json *named = discriminated_branch(v, branches);
    bool any_fits = false;
    EACH_JSON (branch, branches) {
        if (named ? branch == named : fits(v, branch)) {
            add_from(v, branch, true, found);
            any_fits = true;
        }
    }
    EACH_JSON (branch, any_fits ? NULL : branches)
        add_from(v, branch, true, found);
}

void add_applicable_schemas(const struct visit *v, schema_list *found)
{
    const struct schemas *schemas = v->checker->schemas;
    if (!json_is(v->schema, JSON_OBJECT) || !checker_spend(v->checker, 1 + found->count / 8))
        return;
    EACH (known, *found)
        if (*known == v->schema)
            return;
    *list_push(&v->checker->arena, found) = v->schema;
    add_from(v, schema_referent(schemas, v->schema), v->is_inherited, found);
    add_from(v, discriminated_heir(v), true, found);
    const struct json *all = json_get(v->schema, "allOf"), *condition = json_get(v->schema, "if");
    EACH_JSON (part, all)
        add_from(v, part, extends(v, all), found);
    add_branches(v, json_get(v->schema, "anyOf"), found);
    add_branches(v, json_get(v->schema, "oneOf"), found);
    if (condition && fits(v, condition)) {
        add_from(v, condition, true, found);
        add_from(v, json_get(v->schema, "then"), true, found);
    } else if (condition) {
        add_from(v, json_get(v->schema, "else"), true, found);
    }
    EACH_JSON (dependent, json_get(v->schema, "dependentSchemas"))
        if (schemas_get(schemas, v->value, json_key(&v->checker->arena, dependent)))
            add_from(v, dependent, true, found);
}
