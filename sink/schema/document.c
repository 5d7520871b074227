/* Finding one's way in a document of schemas. */
#include "sink/schema/document.h"

#include "core/wire/url.h"

enum { MIN_INDEXED_MEMBERS = 16, MAX_REFERENCE_CHAIN = 64, MAX_SCHEMAS_SEARCHED = 512 };

struct member_index {
    const struct json *object;
    struct map members;
};

static void index_members(struct schemas *schemas, const struct json *object)
{
    struct member_index *index = arena_new(&schemas->arena, struct member_index);
    index->object = object;
    EACH_JSON (member, object) {
        struct slice name = json_key(&schemas->arena, member);
        if (!map_get(&index->members, name))
            map_put(&index->members, name, (void *)member);
    }
    map_put(&schemas->indexes, slice_at(&index->object, sizeof(void *)), index);
}

static void note_anchor(struct schemas *schemas, const struct json *schema, const struct json *member)
{
    bool is_anchor = slice_equal(member->key, S("$anchor")) || slice_equal(member->key, S("$dynamicAnchor"));
    if (!is_anchor && !slice_equal(member->key, S("$id")))
        return;
    struct slice name = json_text(&schemas->arena, member);
    map_put(&schemas->anchors, is_anchor ? arena_printf(&schemas->arena, "#%.*s", FMT(name)) : name,
            (void *)schema);
}

static void index_tree(struct schemas *schemas, const struct json *parent)
{
    if (parent->type == JSON_OBJECT && parent->count >= MIN_INDEXED_MEMBERS)
        index_members(schemas, parent);
    EACH_JSON (child, parent) {
        if (child->first)
            index_tree(schemas, child);
        else if (child->type == JSON_STRING && slice_starts_with(child->key, S("$")))
            note_anchor(schemas, parent, child);
    }
}

struct schemas *schemas_new(const struct json *root, enum schema_dialect dialect)
{
    struct schemas *schemas = must_alloc(sizeof(*schemas));
    *schemas = (struct schemas){.root = root, .dialect = dialect, .patterns = patterns_new()};
    if (root)
        index_tree(schemas, root);
    return schemas;
}

void schemas_free(struct schemas *schemas)
{
    if (!schemas)
        return;
    size_t cursor = 0;
    for (const struct map_entry *entry; (entry = map_next(&schemas->indexes, &cursor));)
        map_free(&((struct member_index *)entry->value)->members);
    map_free(&schemas->indexes);
    map_free(&schemas->anchors);
    patterns_free(schemas->patterns);
    arena_free(&schemas->arena);
    free(schemas);
}

enum schema_dialect schemas_dialect(const struct schemas *schemas)
{
    return schemas->dialect;
}

const struct json *schemas_get(const struct schemas *schemas, const struct json *object, struct slice name)
{
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    if (object->count >= MIN_INDEXED_MEMBERS) {
        const struct member_index *index = map_get(&schemas->indexes, slice_at(&object, sizeof(void *)));
        if (index)
            return map_get(&index->members, name);
    }
    AUTO_ARENA struct arena scratch = {0};
    EACH_JSON (member, object)
        if (member->key.len >= name.len && slice_equal(json_key(&scratch, member), name))
            return member;
    return NULL;
}

/* RFC 6901: "~1" is a slash and "~0" a tilde. */
static struct slice pointer_step(struct arena *arena, struct slice step)
{
    if (slice_find_byte(step, '~') == NOT_FOUND)
        return step;
    char *name = arena_bytes(arena, step.len);
    size_t len = 0;
    while (step.len) {
        if (slice_skip(&step, S("~1"))) {
            name[len++] = '/';
        } else if (slice_skip(&step, S("~0"))) {
            name[len++] = '~';
        } else {
            name[len++] = step.ptr[0];
            step = slice_from(step, 1);
        }
    }
    return slice_at(name, len);
}

static const struct json *element_at(const struct json *array, struct slice digits)
{
    uint64_t index;
    if (!slice_to_u64(digits, &index))
        return NULL;
    EACH_JSON (element, array)
        if (index-- == 0)
            return element;
    return NULL;
}

const struct json *schemas_look_up(const struct schemas *schemas, struct slice reference)
{
    struct slice pointer = reference, base = slice_cut(&pointer, '#');
    const struct json *at = base.len ? map_get(&schemas->anchors, base) : schemas->root;
    if (!at || reference.len == 0)
        return NULL;
    if (pointer.len && pointer.ptr[0] != '/')
        return map_get(&schemas->anchors, slice_from(reference, base.len));
    AUTO_ARENA struct arena scratch = {0};
    pointer = url_decode(&scratch, pointer, URL_PATH);
    while (at && slice_skip(&pointer, S("/"))) {
        struct slice step = slice_head(pointer, slice_find_byte(pointer, '/'));
        pointer = slice_from(pointer, step.len);
        at = at->type == JSON_ARRAY ? element_at(at, step)
                                    : schemas_get(schemas, at, pointer_step(&scratch, step));
    }
    return at;
}

const struct json *schema_referent(const struct schemas *schemas, const struct json *schema)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *reference = json_get(schema, "$ref");
    return json_is(reference, JSON_STRING) ? schemas_look_up(schemas, json_text(&scratch, reference)) : NULL;
}

const struct json *schema_resolve(const struct schemas *schemas, const struct json *schema)
{
    for (int hops = 0; hops < MAX_REFERENCE_CHAIN; hops++) {
        if (!json_is(json_get(schema, "$ref"), JSON_STRING))
            return schema;
        schema = schema_referent(schemas, schema);
    }
    return NULL;
}

/* A schema and those that it is made of, nearest first, each once. */
struct family {
    const struct json *items[MAX_SCHEMAS_SEARCHED];
    size_t count;
};

static void family_add(struct family *family, const struct json *schema)
{
    if (!json_is(schema, JSON_OBJECT) || family->count == COUNT_OF(family->items))
        return;
    for (size_t i = 0; i < family->count; i++)
        if (family->items[i] == schema)
            return;
    family->items[family->count++] = schema;
}

static void find_family(const struct schemas *schemas, const struct json *schema, bool with_choices,
                        struct family *family)
{
    static const char *const lists[] = {"allOf", "oneOf", "anyOf"};
    family->count = 0;
    family_add(family, schema);
    for (size_t i = 0; i < family->count; i++) {
        family_add(family, schema_referent(schemas, family->items[i]));
        for (size_t list = 0; list < (with_choices ? COUNT_OF(lists) : 1); list++)
            EACH_JSON (part, json_get(family->items[i], lists[list]))
                family_add(family, part);
    }
}

static const struct json *first_object(const struct schemas *schemas, const struct family *family,
                                       const char *keyword)
{
    for (size_t i = 0; i < family->count; i++) {
        const struct json *found = json_get(family->items[i], keyword);
        if (json_is(found, JSON_OBJECT))
            return schema_resolve(schemas, found);
    }
    return NULL;
}

const struct json *schema_member(const struct schemas *schemas, const struct json *schema, struct slice name)
{
    struct family family;
    find_family(schemas, schema, true, &family);
    for (size_t i = 0; i < family.count; i++) {
        const struct json *found = schemas_get(schemas, json_get(family.items[i], "properties"), name);
        if (found)
            return schema_resolve(schemas, found);
    }
    return NULL;
}

const struct json *schema_element(const struct schemas *schemas, const struct json *schema)
{
    struct family family;
    find_family(schemas, schema, true, &family);
    return first_object(schemas, &family, "items");
}

bool schema_flags_member(const struct schemas *schemas, const struct json *schema, struct slice name,
                         const char *flag)
{
    struct family owners, parts;
    find_family(schemas, schema, false, &owners);
    for (size_t i = 0; i < owners.count; i++) {
        find_family(schemas, schemas_get(schemas, json_get(owners.items[i], "properties"), name), false,
                    &parts);
        for (size_t j = 0; j < parts.count; j++)
            if (json_is(json_get(parts.items[j], flag), JSON_TRUE))
                return true;
    }
    return false;
}
