/*
 * Walks all that a contract's paths reach. It knows what each part is, so that a "$ref" in an example, or a
 * property of that name, is never taken for a reference. What no operation uses may be broken.
 */
#include "sink/contract/contract.h"
#include "sink/contract/source.h"

enum { MAX_HOPS = 32 };

enum part { PATH_ITEM, OPERATION, PARAMETER, BODY, RESPONSE, MEDIA, EXAMPLE, SCHEMA };

enum shape {
    ONE,
    LISTED,
    NAMED,
    NAMED_OR_EXTENDED, /* names that start with "x-" are not parts */
    ONE_OR_LISTED,
};

static const struct edge {
    enum part from;
    const char *keys;
    enum shape shape;
    enum part to;
} edges[] = {
    {SCHEMA, "properties patternProperties dependentSchemas", NAMED, SCHEMA},
    {SCHEMA, "items", ONE_OR_LISTED, SCHEMA},
    {SCHEMA, "allOf anyOf oneOf prefixItems", LISTED, SCHEMA},
    {SCHEMA, "additionalProperties not if then else contains propertyNames", ONE, SCHEMA},
    {SCHEMA, "additionalItems unevaluatedItems unevaluatedProperties", ONE, SCHEMA},
    {PATH_ITEM, HTTP_METHODS, ONE, OPERATION},
    {PATH_ITEM, "parameters", LISTED, PARAMETER},
    {OPERATION, "parameters", LISTED, PARAMETER},
    {OPERATION, "requestBody", ONE, BODY},
    {OPERATION, "responses", NAMED_OR_EXTENDED, RESPONSE},
    {PARAMETER, "schema items", ONE, SCHEMA},
    {PARAMETER, "content", NAMED, MEDIA},
    {BODY, "content", NAMED, MEDIA},
    {RESPONSE, "content", NAMED, MEDIA},
    {RESPONSE, "headers", NAMED, PARAMETER},
    {RESPONSE, "schema", ONE, SCHEMA},
    {MEDIA, "schema", ONE, SCHEMA},
    {MEDIA, "examples", NAMED, EXAMPLE},
};

static const char *const part_names[] = {
    [PATH_ITEM] = "a path item", [OPERATION] = "an operation", [PARAMETER] = "a parameter or header",
    [BODY] = "a request body",   [RESPONSE] = "a response",    [MEDIA] = "a media type",
    [EXAMPLE] = "an example",    [SCHEMA] = "a schema",
};

struct visit {
    struct source *file;
    const struct json *node;
    enum part part;
    enum shape shape;
};

struct walk {
    struct sources *sources;
    struct arena scratch;
    struct map queued;
    LIST(struct visit) queue; /* so that a long chain of references takes no stack */
    LIST(const struct json *) referrers;
};

const struct json *sources_resolve(const struct sources *sources, const struct json *node)
{
    for (int hops = 0; hops <= MAX_HOPS; hops++) {
        const struct json *reference = json_get(node, "$ref");
        const struct referent *next =
            map_get(&sources->referents, slice_at((const void *)&reference, sizeof(void *)));
        if (!next)
            return node;
        node = next->node;
    }
    return NULL;
}

static bool follow(struct walk *w, struct visit from, const struct json *reference)
{
    const struct referent *to = reference_follow(w->sources, from.file, reference);
    if (!to)
        return false;
    *list_push(&w->scratch, &w->referrers) = from.node;
    char role[] = {(char)from.part, (char)from.shape};
    struct slice key = address_key(&w->scratch, to->node, slice_at(role, sizeof(role)));
    if (!map_get(&w->queued, key))
        *list_push(&w->scratch, &w->queue) = (struct visit){to->file, to->node, from.part, from.shape};
    map_put(&w->queued, key, w);
    return true;
}

/* A mapping is only a hint as to which branch is meant, so one that leads nowhere is passed over. */
static void follow_mapping(struct walk *w, struct source *file, const struct json *discriminator)
{
    EACH_JSON (entry, json_get(discriminator, "mapping"))
        if (entry->type == JSON_STRING && slice_contains(entry->raw, S("/")))
            follow(w, (struct visit){file, entry, SCHEMA, ONE}, entry);
}

/* Documents in the wild borrow types from their authors' languages, or give a media type. Those constrain
 * nothing. */
static bool check_type(const struct walk *w, const struct json *type)
{
    static const char known[] =
        "string object integer boolean array number null file any int int32 int64 long "
        "float double decimal bool date datetime date-time uuid binary text enum map";
    AUTO_ARENA struct arena scratch = {0};
    struct slice name = type->type == JSON_STRING ? json_text(&scratch, type) : S("");
    return name.len == 0 || slice_contains(name, S("/")) || slice_is_one_of(name, known) ||
           refuse_at(w->sources, type, "this is not a type",
                     "use string, number, integer, boolean, array or object");
}

static bool visit(struct walk *w, struct visit v);

/* Null, and the wrong kind of empty bracket, say nothing and so do no harm. */
static bool is_blank(const struct json *node)
{
    return node->type == JSON_NULL || (node->type >= JSON_ARRAY && node->count == 0);
}

static bool cross(struct walk *w, struct visit v)
{
    if (v.shape == ONE || (v.shape == ONE_OR_LISTED && v.node->type != JSON_ARRAY))
        return visit(w, (struct visit){v.file, v.node, v.part, ONE});
    /* Not in the standard, but common where `paths` or `responses` has a file of its own. */
    const struct json *reference = json_get(v.node, "$ref");
    if (json_is(reference, JSON_STRING))
        return v.part != SCHEMA
                   ? follow(w, v, reference)
                   : refuse_at(w->sources, reference,
                               "a reference stands for one schema, and not for a list or map of them",
                               "to take over another schema's properties, write allOf: [{$ref: ...}]");
    bool is_list = v.shape == LISTED || v.shape == ONE_OR_LISTED;
    if (v.node->type != (is_list ? JSON_ARRAY : JSON_OBJECT))
        return is_blank(v.node) || v.part == EXAMPLE ||
               refuse_at(w->sources, v.node, is_list ? "this must be a list" : "this must be a map",
                         is_list ? "in YAML, start each item with '- '"
                                 : "write each entry as 'name: value'");
    EACH_JSON (child, v.node)
        if (!(v.shape == NAMED_OR_EXTENDED && slice_starts_with(child->key, S("x-"))) &&
            !visit(w, (struct visit){v.file, child, v.part, ONE}))
            return false;
    return true;
}

static bool visit_member(struct walk *w, struct visit v, const struct json *member)
{
    if (slice_equal(member->key, S("$ref")))
        return member->type == JSON_STRING
                   ? follow(w, v, member)
                   : refuse_at(w->sources, member, "a reference must be text",
                               "put it in quotes: in YAML, a bare # starts a comment");
    if (v.part == SCHEMA && slice_equal(member->key, S("type")))
        return check_type(w, member);
    if (v.part == SCHEMA && slice_equal(member->key, S("discriminator")))
        follow_mapping(w, v.file, member);

    for (const struct edge *edge = edges; edge < edges + COUNT_OF(edges); edge++)
        if (edge->from == v.part && slice_is_one_of(member->key, edge->keys))
            return cross(w, (struct visit){v.file, member, edge->to, edge->shape});
    return true;
}

static bool visit(struct walk *w, struct visit v)
{
    if (v.node->type != JSON_OBJECT) {
        bool is_boolean_schema =
            v.part == SCHEMA && (v.node->type == JSON_TRUE || v.node->type == JSON_FALSE);
        return is_blank(v.node) || is_boolean_schema || v.part == EXAMPLE ||
               refuse_at(w->sources, v.node,
                         arena_printf(&w->scratch, "%s must be a map", part_names[v.part]).ptr,
                         v.part == SCHEMA ? "write it as {type: string}, or as {$ref: '#/...'}"
                                          : "check the indentation, and write its fields as 'name: value'");
    }
    EACH_JSON (member, v.node)
        if (!visit_member(w, v, member))
            return false;
    return true;
}

static bool walk_paths(struct walk *w)
{
    struct source *first = w->sources->files.items[0];
    const struct json *paths = json_get(first->root, "paths");
    if (paths && !cross(w, (struct visit){first, paths, PATH_ITEM, NAMED_OR_EXTENDED}))
        return false;
    for (size_t i = 0; i < w->queue.count; i++)
        if (!cross(w, w->queue.items[i]))
            return false;
    EACH (referrer, w->referrers)
        if (!sources_resolve(w->sources, *referrer))
            return refuse_at(
                w->sources, *referrer,
                "this reference leads only to more references, in a circle or more than 32 in a row",
                "make one of them a definition");
    return true;
}

bool sources_link(struct sources *sources)
{
    struct walk w = {sources};
    bool linked = walk_paths(&w);

    map_free(&w.queued);
    arena_free(&w.scratch);
    return linked;
}
