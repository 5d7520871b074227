/*
 * Guess and check. Each value is built from its shape and then held against its schemas, so `oneOf`, `not`
 * and whatever else cannot be built from is met by trying again, where the trouble is.
 */
#include "sink/schema/generate.h"

#include "sink/schema/generator.h"
#include "sink/schema/scalar.h"
#include "sink/schema/strict.h"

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

static const struct json *build(struct generator *g, struct place *place)
{
    AUTO_BUFFER struct buffer out = {0};
    struct scalar_wish wish = {&place->shape, place->name, place->variant + place->round, &g->random};
    unsigned type = shape_type(&place->shape, place->round);
    if (type == TYPE_OBJECT)
        generate_object(g, place, &out);
    else if (type == TYPE_ARRAY)
        generate_array(g, place, &out);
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

static bool can_borrow(struct generator *g, const struct place *place, const struct json *value)
{
    if (json_is(value, JSON_NULL) || !fits(g, place, value))
        return false;
    EACH (schema, place->schemas)
        if (schema_is_stretched(g->schemas, *schema, value))
            return false;
    return true;
}

/* The first that fits, starting at `start` and going round. */
static const struct json *one_that_fits(struct generator *g, const struct place *place,
                                        const struct json *values, size_t start)
{
    const struct json *value = json_is(values, JSON_ARRAY) ? values->first : NULL;
    for (size_t i = 0; value && i < start % values->count; i++)
        value = value->next;
    for (size_t i = 0; value && i < values->count; i++, value = value->next ? value->next : values->first)
        if (can_borrow(g, place, value))
            return value;
    return NULL;
}

static const struct json *documented_value(struct generator *g, const struct place *place)
{
    const struct json *usual = shape_get(&place->shape, "default");
    if (place->variant)
        return NULL;
    if (g->how.sparse && can_borrow(g, place, usual))
        return usual;
    EACH (part, place->shape.parts) {
        const struct json *example = json_get(*part, "example");
        if (!can_borrow(g, place, example))
            example = one_that_fits(g, place, json_get(*part, "examples"), 0);
        if (example && !(place->lean && example->first))
            return example;
    }
    return can_borrow(g, place, usual) ? usual : NULL;
}

static bool says_null(const struct shape *shape)
{
    return shape->types != TYPE_ANY && shape_takes_null(shape);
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
        return (struct outcome){value,
                                (value != &null || shape_takes_null(&place->shape)) && fits(g, place, value)};
    }
    value = build(g, place);
    if (place->is_stuck && says_null(&place->shape) && fits(g, place, &null))
        return (struct outcome){&null, true};
    return (struct outcome){value, !place->is_stuck && fits(g, place, value)};
}

struct outcome generate_value(struct generator *g, struct place place)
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
    struct outcome made = generate_value(&g, place);
    if (made.value)
        write_compactly(out, made.value);
    else
        buffer_add(out, S("null"));
    return made.fits;
}
