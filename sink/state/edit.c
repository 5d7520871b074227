#include "sink/state/edit.h"

#include "core/base/map.h"
#include "core/case/document.h"

const struct json *member_named(const struct json *object, struct slice name)
{
    AUTO_ARENA struct arena scratch = {0};
    EACH_JSON (member, json_is(object, JSON_OBJECT) ? object : NULL)
        if (slice_equal(json_key(&scratch, member), name))
            return member;
    return NULL;
}

static const struct json *child_named(const struct json *parent, struct slice name)
{
    uint64_t index;
    if (!json_is(parent, JSON_ARRAY) || !slice_to_u64(name, &index))
        return member_named(parent, name);
    const struct json *element = parent->first;
    while (element && index--)
        element = element->next;
    return element;
}

static struct slice next_name(struct slice *path)
{
    struct slice name;
    if (slice_skip(path, S("["))) {
        name = slice_cut(path, ']');
    } else {
        name = slice_head(*path, min_size(slice_find_byte(*path, '.'), slice_find_byte(*path, '[')));
        *path = slice_from(*path, name.len);
    }
    slice_skip(path, S("."));
    return name;
}

/* Follows all of `*path` but its last name, which it leaves there. */
static const struct json *parent_at(const struct json *value, struct slice *path)
{
    if (member_named(value, *path))
        return value;
    struct slice name = next_name(path);
    for (; path->len; name = next_name(path))
        value = child_named(value, name);
    *path = name;
    return value;
}

const struct json *member_at(const struct json *root, struct slice path)
{
    const struct json *parent = parent_at(root, &path);
    return child_named(parent, path);
}

static bool stop(void *user UNUSED, const struct document_change *change UNUSED)
{
    return false;
}

bool same_value(const struct json *a, const struct json *b)
{
    AUTO_ARENA struct arena scratch = {0};
    return document_diff(&scratch, a, b, stop, NULL);
}

struct slice value_text(struct arena *arena, const struct json *value)
{
    return !value || value->type == JSON_STRING ? json_text(arena, value) : value->raw;
}

struct slice edit_replace(struct arena *arena, struct slice whole, const struct json *value,
                          struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    size_t start = (size_t)(value->raw.ptr - whole.ptr);
    buffer_add(&out, slice_head(whole, start));
    buffer_add(&out, text);
    buffer_add(&out, slice_from(whole, start + value->raw.len));
    return buffer_move(&out, arena);
}

/* Writes what leads up to a child's value: a comma if one is due, its white space and its name. */
static void write_lead(struct buffer *out, const struct json *parent, const struct json *previous,
                       const struct json *child)
{
    const char *start = previous ? previous->raw.ptr + previous->raw.len : parent->raw.ptr + 1;
    struct slice lead = slice_at(start, (size_t)(child->raw.ptr - start));
    if (previous)
        slice_cut(&lead, ',');
    json_write_comma(out);
    buffer_add(out, lead);
}

/* The parent with `value` before or in the place of `child`, or at the end if that is NULL. */
static struct slice with_child(struct arena *arena, const struct json *parent, const struct json *child,
                               struct slice name, struct slice value, bool inserts)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, slice_head(parent->raw, 1));
    for (const struct json *previous = NULL, *at = parent->first; at; previous = at, at = at->next) {
        if (at == child && value.len == 0)
            continue;
        write_lead(&out, parent, previous, at);
        buffer_add(&out, at == child ? value : at->raw);
        if (at == child && inserts)
            buffer_printf(&out, ",%.*s", FMT(at->raw));
    }
    if (!child && value.len) {
        json_write_comma(&out);
        if (parent->type == JSON_OBJECT) {
            json_write_string(&out, name);
            buffer_add_byte(&out, ':');
        }
        buffer_add(&out, value);
    }
    buffer_add(&out, slice_from(parent->raw, parent->raw.len - 1));
    return buffer_move(&out, arena);
}

static bool has_children(const struct json *value)
{
    return json_is(value, JSON_OBJECT) || json_is(value, JSON_ARRAY);
}

struct slice edit_set(struct arena *arena, struct slice whole, struct slice path, struct slice value)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *parent = parent_at(json_parse(&scratch, whole, NULL), &path);
    if (!has_children(parent))
        return whole;
    return edit_replace(arena, whole, parent,
                        with_child(&scratch, parent, child_named(parent, path), path, value, false));
}

static void index_members(struct arena *arena, struct map *members, const struct json *object)
{
    EACH_JSON (member, json_is(object, JSON_OBJECT) ? object : NULL)
        map_put(members, json_key(arena, member), (void *)member);
}

static void write_merged(struct arena *arena, struct buffer *out, const struct json *old,
                         const struct json *changes, enum merging how, bool is_root)
{
    if (changes->type != JSON_OBJECT || (how == MERGE_SHALLOW && !is_root)) {
        buffer_add(out, changes->raw);
        return;
    }
    AUTO_MAP struct map pending = {0};
    index_members(arena, &pending, changes);
    buffer_add_byte(out, '{');
    const struct json *previous = NULL;
    for (const struct json *at = old && old->type == JSON_OBJECT ? old->first : NULL; at;
         previous = at, at = at->next) {
        const struct json *change = map_remove(&pending, json_key(arena, at));
        if (how == MERGE_PATCH && json_is(change, JSON_NULL))
            continue;
        write_lead(out, old, previous, at);
        if (change)
            write_merged(arena, out, at, change, how, false);
        else
            buffer_add(out, at->raw);
    }
    EACH_JSON (change, changes) {
        if (map_get(&pending, json_key(arena, change)) != change ||
            (how == MERGE_PATCH && change->type == JSON_NULL))
            continue;
        json_write_comma(out);
        buffer_printf(out, "\"%.*s\":", FMT(change->key));
        write_merged(arena, out, NULL, change, how, false);
    }
    buffer_add_byte(out, '}');
}

struct slice edit_merge(struct arena *arena, struct slice whole, const struct json *changes, enum merging how)
{
    if (!json_is(changes, JSON_OBJECT))
        return whole;
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer out = {0};
    write_merged(&scratch, &out, json_parse(&scratch, whole, NULL), changes, how, true);
    return buffer_move(&out, arena);
}

struct slice edit_changes(struct arena *arena, const struct json *before, const struct json *after)
{
    AUTO_MAP struct map old = {0};
    AUTO_BUFFER struct buffer out = {0};
    index_members(arena, &old, before);
    buffer_add_byte(&out, '{');
    EACH_JSON (member, json_is(after, JSON_OBJECT) ? after : NULL) {
        if (same_value(map_get(&old, json_key(arena, member)), member))
            continue;
        json_write_comma(&out);
        buffer_printf(&out, "\"%.*s\":%.*s", FMT(member->key), FMT(member->raw));
    }
    buffer_add_byte(&out, '}');
    return buffer_move(&out, arena);
}

static bool is_listed(slice_list fields, struct slice path)
{
    EACH (field, fields)
        if (slice_ends_with(path, *field) && field->len < path.len &&
            path.ptr[path.len - field->len - 1] == '.')
            return true;
    return false;
}

static void write_without(struct arena *arena, struct buffer *out, struct buffer *path,
                          const struct json *value, slice_list fields)
{
    if (!value->first) {
        buffer_add(out, value->raw);
        return;
    }
    size_t path_len = path->len;
    buffer_add(out, slice_head(value->raw, 1));
    for (const struct json *previous = NULL, *at = value->first; at; previous = at, at = at->next) {
        if (value->type == JSON_OBJECT)
            buffer_printf(path, ".%.*s", FMT(json_key(arena, at)));
        if (!is_listed(fields, buffer_slice(path))) {
            write_lead(out, value, previous, at);
            write_without(arena, out, path, at, fields);
        }
        path->len = path_len;
    }
    buffer_add(out, slice_from(value->raw, value->raw.len - 1));
}

struct slice edit_without(struct arena *arena, struct slice whole, slice_list fields)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer out = {0};
    AUTO_BUFFER struct buffer path = {0};
    const struct json *root = fields.count ? json_parse(&scratch, whole, NULL) : NULL;
    if (!root)
        return whole;
    write_without(&scratch, &out, &path, root, fields);
    return buffer_move(&out, arena);
}

/* Where a JSON Pointer leads. `parent` is NULL for the root, and `value` where nothing is there yet. */
struct pointee {
    const struct json *parent, *value;
    struct slice name;
};

static struct slice unescaped_token(struct arena *arena, struct slice token)
{
    char *text = arena_bytes(arena, token.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < token.len; i++) {
        text[len++] = token.ptr[i];
        if (token.ptr[i] == '~' && i + 1 < token.len && token.ptr[++i] == '1')
            text[len - 1] = '/';
    }
    return slice_at(text, len);
}

static struct pointee follow(struct arena *arena, struct slice whole, const struct json *pointer)
{
    struct pointee at = {.value = json_is(pointer, JSON_STRING) ? json_parse(arena, whole, NULL) : NULL};
    struct slice rest = json_text(arena, pointer);
    while (slice_skip(&rest, S("/"))) {
        struct slice token = slice_head(rest, slice_find_byte(rest, '/'));
        rest = slice_from(rest, token.len);
        token = unescaped_token(arena, token);
        at = (struct pointee){has_children(at.value) ? at.value : NULL, child_named(at.value, token), token};
    }
    return rest.len ? (struct pointee){0} : at;
}

static struct slice put(struct arena *arena, struct slice whole, struct pointee at, struct slice value,
                        bool adds)
{
    if (!at.parent)
        return at.value ? value : S("");
    uint64_t index;
    bool in_array = at.parent->type == JSON_ARRAY;
    bool has_room = !in_array || slice_equal(at.name, S("-")) ||
                    (slice_to_u64(at.name, &index) && index == at.parent->count);
    if (!at.value && !(adds && has_room))
        return S("");
    return edit_replace(arena, whole, at.parent,
                        with_child(arena, at.parent, at.value, at.name, value, adds && in_array));
}

static struct slice take_step(struct arena *arena, struct slice whole, const struct json *step)
{
    struct slice op = json_text(arena, json_get(step, "op"));
    const struct json *value = json_get(step, "value");
    if (slice_is_one_of(op, "copy move")) {
        struct pointee from = follow(arena, whole, json_get(step, "from"));
        value = from.value;
        if (slice_is_one_of(op, "move"))
            whole = put(arena, whole, from, S(""), false);
    }
    struct pointee at = follow(arena, whole, json_get(step, "path"));
    if (slice_is_one_of(op, "remove"))
        return put(arena, whole, at, S(""), false);
    if (slice_is_one_of(op, "test"))
        return value && same_value(at.value, value) ? whole : S("");
    if (!value || !slice_is_one_of(op, "add copy move replace"))
        return S("");
    return put(arena, whole, at, value->raw, !slice_is_one_of(op, "replace"));
}

struct slice edit_patch(struct arena *arena, struct slice whole, const struct json *steps)
{
    if (steps->count > MAX_PATCH_STEPS)
        return S("");
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, whole);
    EACH_JSON (step, steps) {
        AUTO_ARENA struct arena scratch = {0};
        struct slice next = take_step(&scratch, arena_copy(&scratch, buffer_slice(&text)), step);
        if (next.len == 0 || next.len > whole.len + steps->raw.len + MAX_PATCH_GROWTH_BYTES)
            return S("");
        text.len = 0;
        buffer_add(&text, next);
    }
    return buffer_move(&text, arena);
}
