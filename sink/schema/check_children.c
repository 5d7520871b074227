/* The keywords about an object's members and an array's elements. */
#include "sink/schema/checker.h"
#include "sink/schema/values.h"

static const struct json *tuple_of(const struct json *schema)
{
    const struct json *items = json_get(schema, "items");
    return json_is(items, JSON_ARRAY) ? items : json_get(schema, "prefixItems");
}

const struct json *schema_of_the_rest(const struct json *schema, const struct place *child)
{
    if (child->step != STEP_ELEMENT)
        return json_get(schema, "additionalProperties");
    const struct json *items = json_get(schema, "items");
    return json_is(items, JSON_ARRAY) ? json_get(schema, "additionalItems") : items;
}

static const struct json *declared_by_name(struct checker *checker, const struct json *schema,
                                           const struct place *child)
{
    if (child->step != STEP_ELEMENT)
        return schemas_get(checker->schemas, json_get(schema, "properties"), child->name);
    const struct json *tuple = tuple_of(schema);
    if (!tuple || child->index >= tuple->count)
        return NULL;
    const struct json *item = tuple->first;
    for (size_t i = 0; i < child->index; i++)
        item = item->next;
    return item;
}

static bool add_patterned(struct checker *checker, const struct json *schema, const struct place *child,
                          schema_list *found)
{
    size_t before = found->count;
    EACH_JSON (patterned, child->step == STEP_ELEMENT ? NULL : json_get(schema, "patternProperties"))
        if (checker_matches(checker, json_key(&checker->arena, patterned), child->name))
            *list_push(&checker->arena, found) = patterned;
    return found->count > before;
}

bool add_declared_schemas(struct checker *checker, const struct json *schema, const struct place *child,
                          schema_list *found)
{
    checker_spend(checker, 1);
    const struct json *named = declared_by_name(checker, schema, child);
    if (named)
        *list_push(&checker->arena, found) = named;
    return add_patterned(checker, schema, child, found) || named;
}

static bool is_left_out(const struct visit *v, const struct json *owner, struct slice name)
{
    const struct schema_check *how = &v->checker->how;
    return !how->ignores_direction &&
           schema_flags_member(v->checker->schemas, owner, name,
                               how->direction == IN_REQUEST ? "readOnly" : "writeOnly");
}

static void report_misdirected(struct visit v, const struct place *member)
{
    bool in_request = v.checker->how.direction == IN_REQUEST;
    if (in_request && v.checker->how.skips_read_only)
        return;
    v.keyword = in_request ? "readOnly" : "writeOnly";
    report_at(&v, member, in_request ? MISFIT_READ_ONLY : MISFIT_WRONG, "is %s-only",
              in_request ? "read" : "write");
}

void check_members(const struct visit *v)
{
    schema_list patterned = {0};
    EACH_JSON (member, v->value) {
        struct place child = place_of_child(v->checker, v->place, member, 0);
        const struct json *named = declared_by_name(v->checker, v->schema, &child);
        if (named && is_left_out(v, v->schema, child.name))
            report_misdirected(*v, &child);
        else if (named)
            visit_child(v, child, named);
        else
            child.step = STEP_KEY;
        patterned.count = 0;
        add_patterned(v->checker, v->schema, &child, &patterned);
        EACH (schema, patterned)
            visit_child(v, child, *schema);
        if (named || patterned.count)
            continue;
        const struct json *rest = schema_of_the_rest(v->schema, &child);
        if (json_is(rest, JSON_FALSE))
            child.step = STEP_MEMBER;
        visit_child(v, child, rest);
    }
}

void check_elements(const struct visit *v)
{
    const struct json *item = json_first(tuple_of(v->schema));
    const struct json *rest = schema_of_the_rest(v->schema, &(struct place){.step = STEP_ELEMENT});
    size_t index = 0;
    EACH_JSON (element, v->value) {
        visit_child(v, place_of_child(v->checker, v->place, element, index++), item ? item : rest);
        item = item ? item->next : NULL;
    }
}

static bool has_member(const struct visit *v, struct slice name)
{
    checker_spend(v->checker, 1 + v->value->count / 8);
    return v->checker->steps == 0 || schemas_get(v->checker->schemas, v->value, name);
}

/* `cause` is the member that makes them required, if any does. */
static void require(const struct visit *v, const struct json *names, const struct json *cause)
{
    EACH_JSON (name, json_is(names, JSON_ARRAY) ? names : NULL) {
        struct place missing = {
            .parent = v->place, .name = json_text(&v->checker->arena, name), .depth = v->place->depth + 1};
        if (has_member(v, missing.name) || is_left_out(v, v->schema, missing.name) ||
            is_left_out(v, v->place->schema, missing.name))
            continue;
        if (cause)
            report_at(v, &missing, MISFIT_MISSING, "is required with %.*s", FMT(cause->key));
        else
            report_at(v, &missing, MISFIT_MISSING, "is required");
    }
}

void check_required(const struct visit *v, const struct json *argument)
{
    require(v, argument, NULL);
}

void check_dependencies(const struct visit *v, const struct json *argument)
{
    EACH_JSON (dependency, argument) {
        if (!has_member(v, json_key(&v->checker->arena, dependency)))
            continue;
        if (dependency->type == JSON_ARRAY)
            require(v, dependency, dependency);
        else
            visit_adopt(v, visit_try(v, dependency, true));
    }
}

void check_property_names(const struct visit *v, const struct json *argument)
{
    struct arena *arena = &v->checker->arena;
    EACH_JSON (member, v->value) {
        struct place child = place_of_child(v->checker, v->place, member, 0);
        struct json *name = arena_new(arena, struct json);
        *name = (struct json){.type = JSON_STRING, .raw = arena_printf(arena, "\"%.*s\"", FMT(member->key))};
        child.value = name;
        child.step = STEP_KEY;
        if (!visit_child_fits(v, child, argument))
            report_at(v, &child, MISFIT_UNKNOWN, "is not an allowed name");
    }
}

void check_unique(const struct visit *v, const struct json *argument)
{
    if (argument->type != JSON_TRUE || !checker_spend(v->checker, v->value->raw.len))
        return;
    AUTO_ARENA struct arena scratch = {0};
    AUTO_MAP struct map seen = {0};
    AUTO_BUFFER struct buffer canonical = {0};
    EACH_JSON (element, v->value) {
        canonical.len = 0;
        value_write_canonical(&canonical, element);
        map_put(&seen, arena_copy(&scratch, buffer_slice(&canonical)), (void *)element);
    }
    if (seen.count < v->value->count)
        report(v, "must not repeat an item");
}

void check_contains(const struct visit *v, const struct json *argument)
{
    int64_t least, most, count = 0;
    if (!json_to_int(json_get(v->schema, "minContains"), &least))
        least = 1;
    if (!json_to_int(json_get(v->schema, "maxContains"), &most))
        most = INT64_MAX;
    size_t index = 0;
    EACH_JSON (element, v->value)
        count += visit_child_fits(v, place_of_child(v->checker, v->place, element, index++), argument);
    if (count < least || count > most)
        report(v, "has too %s items of the kind that it must contain", count < least ? "few" : "many");
}

static bool evaluates(const struct visit *v, const struct json *schema, const struct place *child)
{
    bool is_element = child->step == STEP_ELEMENT;
    schema_list declared = {0};
    if (add_declared_schemas(v->checker, schema, child, &declared) || schema_of_the_rest(schema, child) ||
        (schema != v->schema && json_get(schema, v->keyword)))
        return true;
    const struct json *contains = is_element ? json_get(schema, "contains") : NULL;
    return contains && visit_child_fits(v, *child, contains);
}

void check_unevaluated(const struct visit *v, const struct json *argument)
{
    schema_list applicable = {0};
    add_applicable_schemas(v, &applicable);
    size_t index = 0;
    EACH_JSON (value, v->value) {
        struct place child = place_of_child(v->checker, v->place, value, index++);
        bool is_evaluated = false;
        for (size_t i = 0; i < applicable.count && !is_evaluated && v->checker->steps; i++)
            is_evaluated = evaluates(v, applicable.items[i], &child);
        if (child.step == STEP_MEMBER && argument->type != JSON_FALSE)
            child.step = STEP_KEY;
        if (!is_evaluated)
            visit_child(v, child, argument);
    }
}
