/* Ids for new records. They follow from the seed and from what the case has created so far. */
#include "sink/state/edit.h"
#include "sink/state/fields.h"

#include "core/wire/url.h"

enum { TRIES_PER_SHAPE = 16, UUID_LEN = 36, MIN_HEX_LEN = 8 };

static uint64_t draw(const struct place *p, size_t attempt, size_t position)
{
    const struct collection *c = p->collection;
    AUTO_BUFFER struct buffer purpose = {0};
    buffer_printf(&purpose, "id %zu %zu %zu %.*s", collection_size(c), attempt, position, FMT(c->path));
    return scene_seed(p->state->scene, buffer_slice(&purpose));
}

static bool consists_of(struct slice text, const char *alphabet)
{
    for (size_t i = 0; i < text.len; i++)
        if (slice_find_byte(slice_of(alphabet), text.ptr[i]) == NOT_FOUND)
            return false;
    return true;
}

/* Keeps a prefix such as "cus_" or "ORD-", punctuation, and the kind of each character. */
static struct slice redrawn(const struct place *p, struct slice sample, size_t attempt)
{
    char *text = (char *)arena_copy(p->arena, sample).ptr;
    bool is_hex = consists_of(sample, "0123456789abcdef-"), is_uuid = is_hex && sample.len == UUID_LEN;
    size_t start = 0;
    struct slice own = slice_from(sample, slice_find_last_byte(sample, '_') + 1);
    bool has_hex_tail = own.len >= MIN_HEX_LEN && consists_of(own, "0123456789abcdef");
    for (size_t i = 0; !is_hex && i < sample.len && !is_digit(text[i]); i++)
        start = !is_alpha(text[i]) || consists_of(slice_from(sample, i + 1), "0123456789") ? i + 1 : start;
    for (size_t i = start; i < sample.len; i++) {
        uint64_t random = draw(p, attempt, i);
        if (is_uuid && (i == 14 || i == 19)) /* its version and variant */
            continue;
        if (is_digit(text[i]))
            text[i] = (char)(i == start && text[i] != '0' ? '1' + random % 9 : '0' + random % 10);
        else if (is_alpha(text[i]))
            text[i] =
                (char)((is_upper(text[i]) ? 'A' : 'a') + (int)(random % (is_hex || has_hex_tail ? 6 : 26)));
    }
    return slice_at(text, sample.len);
}

static const struct json *id_schema(const struct place *p)
{
    const struct json *own = field_schema(p, p->collection->schema, p->collection->id_field);
    return own ? own : p->collection->id_in_path;
}

static const struct json *usual_id(const struct place *p)
{
    const struct collection *c = p->collection;
    const struct json *id = NULL;
    for (size_t i = 0; !id && i < min_size(collection_size(c), TRIES_PER_SHAPE); i++)
        id = id_in(p, place_parse(p, collection_at(c, i).json));
    if (id)
        return id;
    id = place_parse(p, generated_value(p, id_schema(p), 0, false));
    bool has_shape = false;
    EACH_JSON (keyword, id_schema(p))
        has_shape = has_shape || slice_is_one_of(keyword->key, "example examples format pattern");
    return has_shape || !json_is(id, JSON_STRING) ? id : document_string(p->arena, S(""));
}

static struct slice next_number(const struct place *p)
{
    struct collection *c = p->collection;
    uint64_t last;
    if (c->resource->data && c->made.count == 0)
        for (size_t i = 0; i < dataset_count(c->resource->data); i++)
            if (slice_to_u64(dataset_id(c->resource->data, i), &last) && last > c->highest)
                c->highest = last;
    struct slice id;
    do
        id = arena_printf(p->arena, "%llu", (unsigned long long)++c->highest);
    while (collection_knows(c, id));
    return id;
}

static struct slice prefixed(const struct place *p, size_t attempt)
{
    struct slice name = slice_head(target_last_segment(p->collection->path), 3);
    if (!consists_of(name, "abcdefghijklmnopqrstuvwxyz"))
        name = S("id");
    return arena_printf(p->arena, "\"%.*s_%016llx\"", FMT(name), (unsigned long long)draw(p, attempt, 0));
}

static bool has_digit(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (is_digit(text.ptr[i]))
            return true;
    return false;
}

static bool is_usable(const struct place *p, struct slice id)
{
    struct slice text = json_text(p->arena, place_parse(p, id));
    return text.len && !collection_knows(p->collection, text) && value_fits(p, id_schema(p), id);
}

struct slice mint_id(const struct place *p, const struct json *sample)
{
    sample = sample ? sample : usual_id(p);
    struct slice text = json_text(p->arena, sample),
                 id = json_is(sample, JSON_NUMBER) ? next_number(p) : S("");
    for (size_t i = 0; !is_usable(p, id) && has_digit(text) && i < TRIES_PER_SHAPE; i++) {
        id = redrawn(p, text, i);
        id = sample->type == JSON_STRING ? document_string(p->arena, id)->raw : id;
    }
    if (!is_usable(p, id))
        id = prefixed(p, 0);
    for (size_t i = 0; !is_usable(p, id) && i < TRIES_PER_SHAPE; i++) {
        id = generated_value(p, id_schema(p), draw(p, i, 0), false);
        if (!is_usable(p, id) && json_is(place_parse(p, id), JSON_STRING))
            id = document_string(p->arena, redrawn(p, json_text(p->arena, place_parse(p, id)), i))->raw;
    }
    /* Where the shape has run out, an id that is new matters more than one that fits. */
    return is_usable(p, id) ? id : json_is(sample, JSON_NUMBER) ? next_number(p) : prefixed(p, 1);
}

struct slice spelled_id(const struct place *p, struct slice id)
{
    const struct json *usual = usual_id(p), *number = place_parse(p, id);
    bool is_number = json_is(number, JSON_NUMBER) && (!usual || usual->type == JSON_NUMBER);
    return is_number ? number->raw : document_string(p->arena, id)->raw;
}
