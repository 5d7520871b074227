/* Follows one `$ref`, and brings what it names into the first file's tree. */
#include "core/wire/url.h"
#include "sink/contract/source.h"

#define BUNDLE "x-understudy-bundle"

enum { FEW_MEMBERS = 16, MAX_DETOURS = 8, LONGEST_QUOTE = 300 };

struct search {
    struct sources *sources;
    struct arena *scratch;
    unsigned detours; /* references that are being followed on the way to another's target */
};

static struct slice unescape_step(struct arena *arena, struct slice step)
{
    char *name = arena_bytes(arena, step.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < step.len; i++) {
        bool escaped =
            step.ptr[i] == '~' && i + 1 < step.len && (step.ptr[i + 1] == '0' || step.ptr[i + 1] == '1');
        name[len++] = (char)(!escaped ? step.ptr[i] : step.ptr[++i] == '0' ? '~' : '/');
    }
    return slice_at(name, len);
}

static void remember(const struct search *s, const void *owner, struct slice name, const struct json *node)
{
    struct slice key = address_key(s->sources->arena, owner, name);
    if (!map_get(&s->sources->names, key))
        map_put(&s->sources->names, key, (void *)node);
}

static const struct json *recall(const struct search *s, const void *owner, struct slice name)
{
    return map_get(&s->sources->names, address_key(s->scratch, owner, name));
}

static const struct json *child_named(const struct search *s, const struct json *parent, struct slice name)
{
    uint64_t index = 0;
    if (parent->type == JSON_ARRAY && !slice_to_u64(name, &index))
        return NULL;
    if (parent->type == JSON_OBJECT && parent->count > FEW_MEMBERS) {
        if (!recall(s, parent, json_key(s->scratch, parent->first)))
            EACH_JSON (member, parent)
                remember(s, parent, json_key(s->scratch, member), member);
        return recall(s, parent, name);
    }
    EACH_JSON (child, parent)
        if (parent->type == JSON_ARRAY ? index-- == 0 : slice_equal(json_key(s->scratch, child), name))
            return child;
    return NULL;
}

/* Takes the next step off `pointer`. */
static const struct json *step_into(const struct search *s, const struct json *node, struct slice *pointer)
{
    struct slice step = url_decode(s->scratch, slice_cut(pointer, '/'), URL_PATH);
    const struct json *child = child_named(s, node, unescape_step(s->scratch, step));
    return child && child->raw.ptr ? child
                                   : NULL; /* the bundle has no text, and is not the author's to name */
}

static const struct json *at_pointer(const struct search *s, const struct json *node, struct slice pointer)
{
    for (slice_skip(&pointer, S("/")); node && pointer.len;)
        node = step_into(s, node, &pointer);
    return node;
}

static const struct referent *follow(struct search s, struct source *file, const struct json *reference);

/* A split document has `schemas: {$ref: schemas.yaml}`, and still refers to "#/components/schemas/Order". */
static struct referent through_references(struct search s, struct referent at, struct slice pointer)
{
    for (slice_skip(&pointer, S("/")); at.node && pointer.len;) {
        struct slice rest = pointer;
        const struct json *child = step_into(&s, at.node, &rest), *onward = json_get(at.node, "$ref");
        if (child) {
            at.node = child;
            pointer = rest;
            continue;
        }
        const struct referent *next =
            json_is(onward, JSON_STRING) && ++s.detours < MAX_DETOURS ? follow(s, at.file, onward) : NULL;
        at = next ? *next : (struct referent){0};
    }
    return at;
}

static void index_names(const struct search *s, const struct source *file, const struct json *node)
{
    EACH_JSON (child, node) {
        struct slice name = child->type == JSON_STRING ? json_text(s->scratch, child) : S("");
        if (name.len && slice_equal(child->key, S("$id")))
            remember(s, file, name, node);
        else if (name.len && slice_is_one_of(child->key, "$anchor $dynamicAnchor"))
            remember(s, file, arena_printf(s->scratch, "#%.*s", FMT(name)), node);
        if (child->raw.ptr)
            index_names(s, file, child);
    }
}

static const struct json *declared_as(const struct search *s, struct source *file, struct slice name)
{
    if (!file->is_indexed)
        index_names(s, file, file->root);
    file->is_indexed = true;
    return recall(s, file, name);
}

/* A schema that was a document of its own before it was pasted in still counts from its own top. */
static const struct json *in_enclosing_schema(const struct search *s, const struct source *file,
                                              const struct json *reference, struct slice pointer)
{
    const struct json *innermost = NULL;
    bool is_definition =
        slice_starts_with(pointer, S("/$defs/")) || slice_starts_with(pointer, S("/definitions/"));
    for (const struct json *node = file->root; node; node = child_towards(node, reference)) {
        const struct json *found =
            is_definition || json_get(node, "$id") ? at_pointer(s, node, pointer) : NULL;
        innermost = found ? found : innermost;
    }
    return innermost;
}

static struct json *prepend(struct arena *arena, const struct json *object, struct slice key,
                            struct json value)
{
    struct json *parent = (struct json *)object, *member = arena_new(arena, struct json);
    *member = value;
    member->key = key;
    member->key_is_plain = false;
    member->next = parent->first;
    parent->first = member;
    parent->count++;
    return member;
}

/* Gives `node` a place in the first file's tree, and returns the reference to that. */
static struct slice place_in_bundle(const struct search *s, const struct json *node)
{
    struct arena *arena = s->sources->arena;
    const struct json *root = s->sources->files.items[0]->root, *bundle = root->first;
    if (node == root)
        return S("#");
    if (bundle->raw.ptr)
        bundle = prepend(arena, root, S(BUNDLE), (struct json){.type = JSON_OBJECT});
    struct slice address = slice_at((const void *)&node, sizeof(void *));
    const struct json *copy = recall(s, bundle, address);
    if (!copy) {
        copy = prepend(arena, bundle, arena_printf(arena, "%u", bundle->count), *node);
        remember(s, bundle, address, copy);
    }
    return arena_printf(s->scratch, "#/" BUNDLE "/%.*s", FMT(copy->key));
}

static void rewrite(const struct search *s, const struct json *reference, struct slice prefix,
                    struct slice pointer)
{
    AUTO_BUFFER struct buffer text = {0};
    json_write_string(&text, arena_printf(s->scratch, "%.*s%.*s", FMT(prefix), FMT(pointer)));
    struct json *changed = (struct json *)reference;
    changed->raw = arena_copy(s->sources->arena, buffer_slice(&text));
    changed->text_is_plain = false;
}

static bool is_remote(struct slice location)
{
    return slice_starts_with(location, S("//")) || slice_contains(slice_cut(&location, '/'), S(":"));
}

static struct source *open_sibling(const struct search *s, const struct source *from, struct slice location)
{
    struct error *err = s->sources->err;
    struct slice name = url_decode(s->scratch, location, URL_PATH), folder = slice_of(from->path);
    bool is_text = true;
    for (size_t i = 0; i < name.len; i++)
        is_text = is_text && (uint8_t)name.ptr[i] >= ' ';
    if (is_remote(location)) {
        error_set(err, "this is a remote reference, and those are never fetched");
        error_hint(err, "save that document beside the contract, and refer to it by a relative path");
        return NULL;
    }
    if (!is_text || slice_starts_with(name, S("/")) || !s->sources->may_open_files) {
        error_set(err, "this reference names no file beside the contract");
        error_hint(err, "use a path relative to this file, such as ./schemas.yaml#/Order");
        return NULL;
    }
    size_t slash = slice_find_last_byte(folder, '/');
    folder = slice_head(folder, slash == NOT_FOUND ? 0 : slash + 1);
    slice_skip(&name, S("./"));
    return source_open(s->sources, arena_printf(s->scratch, "%.*s%.*s", FMT(folder), FMT(name)).ptr);
}

/* `at.node` is NULL if there is nothing of that name. False if a file cannot be read. */
static bool find(const struct search *s, const struct json *reference, struct referent *at)
{
    struct slice fragment = json_text(s->scratch, reference), location = slice_cut(&fragment, '#');
    const struct json *top = location.len ? declared_as(s, at->file, location) : NULL;
    if (location.len && !top && !(at->file = open_sibling(s, at->file, location)))
        return sources_locate(s->sources, reference);
    if (fragment.len && fragment.ptr[0] != '/') {
        at->node = declared_as(s, at->file, arena_printf(s->scratch, "#%.*s", FMT(fragment)));
    } else if (top) {
        at->node = at_pointer(s, top, fragment);
    } else if ((at->node = at_pointer(s, at->file->root, fragment))) {
        if (location.len || at->file != s->sources->files.items[0])
            rewrite(s, reference, place_in_bundle(s, at->file->root), fragment);
        return true;
    } else if (location.len || !(at->node = in_enclosing_schema(s, at->file, reference, fragment))) {
        *at = through_references(*s, (struct referent){at->file, at->file->root}, fragment);
    }
    if (at->node)
        rewrite(s, reference, place_in_bundle(s, at->node), S(""));
    return true;
}

/* A reference may be rewritten as it is followed, so each is followed only once. */
static const struct referent *follow(struct search s, struct source *file, const struct json *reference)
{
    struct sources *sources = s.sources;
    struct referent *known = map_get(&sources->referents, slice_at((const void *)&reference, sizeof(void *))),
                    at = {file};
    if (known)
        return known;
    if (!find(&s, reference, &at))
        return NULL;
    if (!at.node) {
        struct slice problem =
            arena_printf(s.scratch, "%.*s leads nowhere", FMT(slice_head(reference->raw, LONGEST_QUOTE)));
        refuse_at(sources, reference, problem.ptr,
                  "define what it names, or correct its spelling and letter case");
        return NULL;
    }
    known = arena_new(sources->arena, struct referent);
    *known = at;
    map_put(&sources->referents, address_key(sources->arena, reference, S("")), known);
    return known;
}

const struct referent *reference_follow(struct sources *sources, struct source *file,
                                        const struct json *reference)
{
    AUTO_ARENA struct arena scratch = {0};
    return follow((struct search){sources, &scratch}, file, reference);
}
