/*
 * Guess and check. Each value is built from its shape and then held against its schemas, so `oneOf`, `not`
 * and whatever else cannot be built from is met by trying again, where the trouble is.
 */
#include "sink/schema/generate.h"

#include "core/case/document.h"
#include "sink/schema/scalar.h"

enum {
    MAX_DEPTH = 32,
    MAX_WORK = 40 * 1000, /* tries and checks; long values and patterns count for more */
    BYTES_PER_WORK = 256,
    STEPS_PER_WORK = 32,
    MAX_TRIES = 96,
    ROUNDS = 12,        /* of tries at each choice of branches */
    AMPLE_DEPTH = 4,    /* past this, or */
    AMPLE_VALUES = 200, /* these, values are as small as they can be */
    MAX_COUNT = 4096,   /* of members or elements */
};

struct generator {
    const struct schemas *schemas;
    struct arena *arena;
    struct generation how;
    uint64_t random;
    size_t work, values;
};

/* Where a value goes. */
struct place {
    const struct place *parent;
    schema_list schemas;
    struct slice name;
    const struct json *wanted; /* tried first */
    size_t depth, variant;
    bool lean;
    /* Of the try in hand. */
    struct shape shape;
    size_t round;
    uintptr_t structure; /* the same for the same properties and items; 0 if it has none */
    bool is_stuck;       /* something that it must hold could not be made */
};

struct outcome {
    const struct json *value; /* the nearest try; may be NULL unless it fits */
    bool fits;
};

static struct outcome make(struct generator *g, struct place place);

static bool fits(struct generator *g, const struct place *place, const struct json *value)
{
    if (!value || g->work > MAX_WORK)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct schema_check how = {.direction = g->how.direction};
    g->work += 1 + value->raw.len / BYTES_PER_WORK;
    EACH (schema, place->schemas)
        if (schema_check(g->schemas, &scratch, *schema, value, how).count)
            return false;
    return true;
}

static struct place inside(const struct generator *g, const struct place *parent, struct slice name,
                           schema_list schemas)
{
    return (struct place){
        .parent = parent,
        .schemas = schemas,
        .name = name,
        .depth = parent->depth + 1,
        .variant = parent->variant + parent->round / 4,
        .lean = parent->lean || parent->depth + 1 >= AMPLE_DEPTH || g->values > AMPLE_VALUES ||
                g->work > MAX_WORK / 4,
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
    struct outcome made = make(g, place);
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
    return schemas.count ? json_text(g->arena, make(g, place).value)
                         : arena_printf(g->arena, "key%zu", serial + 1);
}

static void write_object(struct generator *g, struct place *place, struct buffer *out)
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
            if (required || takes_optional(g, place))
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

static void write_array(struct generator *g, struct place *place, struct buffer *out)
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
        struct outcome made = make(g, element);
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

static const struct json *build(struct generator *g, struct place *place)
{
    AUTO_BUFFER struct buffer out = {0};
    struct scalar_wish wish = {&place->shape, place->name, place->variant + place->round, &g->random};
    unsigned type = shape_type(&place->shape, place->round);
    if (type == TYPE_OBJECT)
        write_object(g, place, &out);
    else if (type == TYPE_ARRAY)
        write_array(g, place, &out);
    else if (type == TYPE_STRING)
        g->work += scalar_write_string(g->schemas, &out, wish) / STEPS_PER_WORK;
    else if (type == TYPE_NUMBER || type == TYPE_INTEGER)
        scalar_write_number(&out, wish, type == TYPE_INTEGER);
    else if (type == TYPE_BOOLEAN) /* false, so that nothing is deleted, and no list has more pages */
        buffer_add(&out, wish.variant % 2 ? S("true") : S("false"));
    else
        buffer_add(&out, S("null"));
    g->work += out.len / BYTES_PER_WORK;
    return json_parse(g->arena, arena_copy(g->arena, buffer_slice(&out)), NULL);
}

/* The first that fits, starting at `start` and going round. */
static const struct json *one_that_fits(struct generator *g, const struct place *place,
                                        const struct json *values, size_t start)
{
    const struct json *value = json_is(values, JSON_ARRAY) ? values->first : NULL;
    for (size_t i = 0; value && i < start % values->count; i++)
        value = value->next;
    for (size_t i = 0; value && i < values->count; i++, value = value->next ? value->next : values->first)
        if (value->type != JSON_NULL && fits(g, place, value))
            return value;
    return NULL;
}

static const struct json *documented_value(struct generator *g, const struct place *place)
{
    const struct json *usual = shape_get(&place->shape, "default");
    if (place->variant)
        return NULL;
    if (g->how.sparse && fits(g, place, usual))
        return usual;
    EACH (part, place->shape.parts) {
        const struct json *example = json_get(*part, "example");
        if (json_is(example, JSON_NULL) || !fits(g, place, example))
            example = one_that_fits(g, place, json_get(*part, "examples"), 0);
        if (example && !(place->lean && example->first))
            return example;
    }
    return !json_is(usual, JSON_NULL) && fits(g, place, usual) ? usual : NULL;
}

static bool says_null(const struct shape *shape)
{
    const struct json *listed = shape_get(shape, "enum");
    bool is_listed = !listed;
    EACH_JSON (value, listed)
        is_listed |= value->type == JSON_NULL;
    return shape->types & TYPE_NULL && shape->types != TYPE_ANY && is_listed;
}

static size_t times_nested_in_itself(struct place *place)
{
    place->structure = 0;
    EACH (part, place->shape.parts)
        place->structure += (uintptr_t)json_get(*part, "properties") + (uintptr_t)json_get(*part, "items");
    size_t times = 0;
    for (const struct place *outer = place->parent; outer && place->structure; outer = outer->parent)
        times += outer->structure == place->structure;
    return times;
}

static struct outcome try_once(struct generator *g, struct place *place)
{
    static const struct json null = {.type = JSON_NULL, .raw = S_INIT("null")};
    size_t nested = times_nested_in_itself(place);
    place->lean |= nested > 0;
    place->is_stuck = nested > 2 || !place->shape.types;
    if (place->lean && !place->variant && says_null(&place->shape) && fits(g, place, &null))
        return (struct outcome){&null, true};
    const struct json *value = place->round ? NULL : documented_value(g, place);
    if (value || place->is_stuck)
        return (struct outcome){value, value != NULL};

    const struct json *listed = shape_get(&place->shape, "enum");
    value = shape_get(&place->shape, "const");
    if (value || listed) {
        place->is_stuck = true;
        value = value ? value : one_that_fits(g, place, listed, place->variant);
        value = value ? value : &null;
        return (struct outcome){value, fits(g, place, value)};
    }
    value = build(g, place);
    if (place->is_stuck && says_null(&place->shape) && fits(g, place, &null))
        return (struct outcome){&null, true};
    return (struct outcome){value, !place->is_stuck && fits(g, place, value)};
}

static struct outcome make(struct generator *g, struct place place)
{
    if (fits(g, &place, place.wanted))
        return (struct outcome){place.wanted, true};
    struct outcome nearest = {0};
    size_t choices = 1, choice = 0, stuck = 0;
    bool lean = place.lean;
    g->values++;
    for (size_t tries = 0; tries < MAX_TRIES && place.depth < MAX_DEPTH && g->work++ < MAX_WORK; tries++) {
        place.lean = lean;
        place.shape = shape_of(g->schemas, g->arena, place.schemas, choice + place.variant, lean);
        choices = max_size(choices, place.shape.choices);
        struct outcome made = try_once(g, &place);
        if (made.fits)
            return made;
        nearest = nearest.value ? nearest : made;
        stuck += place.is_stuck;
        if (++choice < choices)
            continue;
        if (stuck == choices || ++place.round == ROUNDS)
            break;
        choice = stuck = 0;
    }
    return nearest;
}

bool schema_generate(const struct schemas *schemas, struct buffer *out, const struct json *schema,
                     struct generation how)
{
    AUTO_ARENA struct arena arena = {0};
    struct generator g = {.schemas = schemas, .arena = &arena, .how = how, .random = how.seed};
    struct place place = {.schemas = {.items = &schema, .count = 1}, .name = how.name, .lean = how.sparse};
    struct outcome made = make(&g, place);
    buffer_add(out, made.value ? made.value->raw : S("null"));
    return made.fits;
}
