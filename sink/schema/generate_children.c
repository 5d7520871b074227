/* Which members an object gets, and how many elements an array. */
#include "core/case/document.h"
#include "sink/schema/generator.h"

/* Of a field that a record has only once something has gone wrong with it. */
static bool is_mishap(struct slice name)
{
    static const char *const signs[] = {"fail", "error", "cancel", "deleted", "next_action"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (slice_find_nocase(name, slice_of(signs[i])) != NOT_FOUND)
            return true;
    return false;
}

static struct place inside(const struct generator *g, const struct place *parent, struct slice name,
                           schema_list schemas)
{
    bool would_be_lean =
        parent->lean || parent->depth + 1 >= AMPLE_DEPTH || g->values > AMPLE_VALUES || is_mishap(name);
    return (struct place){
        .parent = parent,
        .schemas = schemas,
        .name = name,
        .depth = parent->depth + 1,
        .variant = parent->variant + parent->round / 4,
        /* An empty list may be what two branches have in common. */
        .lean = (would_be_lean && parent->round % 2 == 0) || g->work > MAX_WORK / 4,
    };
}

/* Rounds take turns at more and less of what is optional, which is how branches are told apart. */
static bool takes_optional(struct generator *g, const struct place *place)
{
    if (place->round >= 2)
        return draw(&g->random, 2);
    return place->lean == (place->round == 1);
}

static bool is_among(slice_list texts, struct slice text)
{
    EACH (other, texts)
        if (slice_equal(*other, text))
            return true;
    return false;
}

struct members {
    struct buffer *out;
    slice_list tried, written;
};

static bool is_left_out(const struct generator *g, schema_list schemas)
{
    const char *keyword = g->how.direction == IN_RESPONSE ? "writeOnly" : "readOnly";
    struct shape shape = shape_of(g->schemas, g->arena, schemas, 0, false);
    return json_is(shape_get(&shape, keyword), JSON_TRUE);
}

static void add_member(struct generator *g, struct place *object, struct members *m, struct slice name,
                       bool is_required)
{
    if (m->tried.count == MAX_COUNT || g->work > MAX_WORK || object->is_stuck || is_among(m->tried, name))
        return;
    *list_push(g->arena, &m->tried) = name;
    struct place place = inside(g, object, name, shape_member(g->schemas, g->arena, &object->shape, name));
    if (is_left_out(g, place.schemas))
        return;
    if (object->shape.tag_name.len && slice_equal(name, object->shape.tag_name))
        place.wanted = document_string(g->arena, object->shape.tag);
    struct outcome made = generate_value(g, place);
    object->is_stuck = is_required && !made.fits;
    if (!made.fits)
        return;
    json_write_comma(m->out);
    json_write_string(m->out, name);
    buffer_add_byte(m->out, ':');
    buffer_add(m->out, made.value->raw);
    *list_push(g->arena, &m->written) = name;
}

static void add_dependents(struct generator *g, struct place *object, struct members *m, struct slice name)
{
    EACH (part, object->shape.parts) {
        const struct json *rules = json_get(*part, "dependentRequired");
        EACH_JSON (rule, rules ? rules : json_get(*part, "dependencies"))
            EACH_JSON (other, rule->type == JSON_ARRAY && slice_equal(rule->key, name) ? rule : NULL)
                add_member(g, object, m, json_text(g->arena, other), false);
    }
}

static bool is_required(struct generator *g, const struct shape *shape, struct slice name)
{
    EACH (part, shape->parts)
        EACH_JSON (required, json_get(*part, "required"))
            if (slice_equal(json_text(g->arena, required), name))
                return true;
    return false;
}

/* A name for a member of a map. */
static struct slice free_name(struct generator *g, const struct place *object, size_t serial)
{
    schema_list schemas = {0};
    EACH (part, object->shape.parts)
        if (json_get(*part, "propertyNames"))
            *list_push(g->arena, &schemas) = json_get(*part, "propertyNames");
    const struct json *patterned = json_first(shape_get(&object->shape, "patternProperties"));
    if (patterned) {
        struct slice schema = arena_printf(g->arena, "{\"pattern\":\"%.*s\"}", FMT(patterned->key));
        *list_push(g->arena, &schemas) = json_parse(g->arena, schema, NULL);
    }
    struct place place = inside(g, object, S("key"), schemas);
    place.variant = serial;
    return schemas.count ? json_text(g->arena, generate_value(g, place).value)
                         : arena_printf(g->arena, "key%zu", serial + 1);
}

/* Where branches overlap, a value may have to break the others: with a member that only they describe. */
static void add_spoilers(struct generator *g, struct place *object, struct members *m)
{
    EACH (rival, object->shape.rivals) {
        struct shape shape = shape_of(g->schemas, g->arena, (schema_list){rival, 1, 1}, 0, false);
        size_t before = m->written.count;
        EACH (part, shape.parts)
            EACH_JSON (property, json_get(*part, "properties")) {
                struct slice name = json_key(g->arena, property);
                if (m->written.count == before &&
                    !shape_member(g->schemas, g->arena, &object->shape, name).count &&
                    !(shape_of(g->schemas, g->arena, (schema_list){&property, 1, 1}, 0, false).types &
                      TYPE_STRING))
                    add_member(g, object, m, name, false);
            }
    }
}

void generate_object(struct generator *g, struct place *place, struct buffer *out)
{
    const struct shape *shape = &place->shape;
    size_t least = shape_at_least(shape, "minProperties"), most = shape_at_most(shape, "maxProperties");
    struct members m = {.out = out};
    buffer_add_byte(out, '{');
    /* In the document's order, unless room must be kept for what is required. */
    EACH (part, shape->parts)
        EACH_JSON (property, most == SIZE_MAX ? json_get(*part, "properties") : NULL) {
            struct slice name = json_key(g->arena, property);
            bool required = is_required(g, shape, name);
            if (required || (takes_optional(g, place) && (place->round || !is_mishap(name))))
                add_member(g, place, &m, name, required);
        }
    EACH (part, shape->parts)
        EACH_JSON (name, json_get(*part, "required"))
            add_member(g, place, &m, json_text(g->arena, name), true);
    if (shape->tag_name.len)
        add_member(g, place, &m, shape->tag_name, false);
    EACH (part, shape->parts)
        EACH_JSON (property, json_get(*part, "properties"))
            if (m.written.count < least ||
                (most != SIZE_MAX && m.written.count < most && takes_optional(g, place)))
                add_member(g, place, &m, json_key(g->arena, property), false);
    if (place->round >= 2)
        add_spoilers(g, place, &m);
    /* A member that no other branch allows may be all that tells this one apart. */
    if (place->round % 4 == 3)
        least = max_size(least, m.written.count + 1);
    for (size_t i = 0;
         m.written.count < least && i < min_size(least, MAX_COUNT) + ROUNDS && g->work < MAX_WORK; i++)
        add_member(g, place, &m, free_name(g, place, i), false);
    for (size_t i = 0; i < m.written.count; i++)
        add_dependents(g, place, &m, m.written.items[i]);
    buffer_add_byte(out, '}');
}

void generate_array(struct generator *g, struct place *place, struct buffer *out)
{
    const struct shape *shape = &place->shape;
    const struct json *contains = shape_get(shape, "contains"), *prefix = shape_get(shape, "prefixItems");
    if (json_is(shape_get(shape, "items"), JSON_ARRAY))
        prefix = shape_get(shape, "items");
    size_t prefix_count = prefix ? prefix->count : 0;
    size_t contained = contains ? max_size(shape_at_least(shape, "minContains"), 1) : 0;
    size_t contained_from = place->round % 2 ? 0 : prefix_count;
    size_t least = max_size(shape_at_least(shape, "minItems"), contained ? contained_from + contained : 0);
    size_t count = max_size(least, takes_optional(g, place) ? max_size(prefix_count, 1) : 0);
    count = min_size(min_size(count, shape_at_most(shape, "maxItems")), MAX_COUNT);
    bool is_unique = json_is(shape_get(shape, "uniqueItems"), JSON_TRUE);

    slice_list elements = {0};
    buffer_add_byte(out, '[');
    for (size_t tries = 0; elements.count < count && tries < 2 * count + ROUNDS; tries++) {
        struct place element = inside(g, place, place->name, shape_element(g->arena, shape, elements.count));
        if (elements.count >= contained_from && elements.count < contained_from + contained)
            *list_push(g->arena, &element.schemas) = contains;
        element.variant += is_unique ? tries : 0;
        struct outcome made = generate_value(g, element);
        if (!made.fits) {
            place->is_stuck = elements.count < least && !contains;
            break;
        }
        if (is_unique && is_among(elements, made.value->raw))
            continue;
        *list_push(g->arena, &elements) = made.value->raw;
        json_write_comma(out);
        buffer_add(out, made.value->raw);
    }
    buffer_add_byte(out, ']');
}
