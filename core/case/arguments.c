#include "core/case/arguments.h"

#include "core/base/map.h"
#include "core/case/operation.h"
#include "core/wire/url.h"

/* Past this, the rest of a name is one key. */
enum { MAX_BRACKETS = 16 };

struct field {
    struct slice key;
    slice_list values;
    LIST(struct field *) children;
    bool has_names; /* and not only indexes, among its children */
};

struct unfolding {
    struct arena *arena;
    struct map by_path;
};

static struct field *child_of(struct unfolding *u, struct field *parent, struct slice key, bool in_brackets)
{
    uint64_t index;
    bool appends = in_brackets && key.len == 0;
    AUTO_BUFFER struct buffer path = {0};
    buffer_add(&path, slice_at(&parent, sizeof(void *)));
    buffer_add(&path, key);
    struct field *child = appends ? NULL : map_get(&u->by_path, buffer_slice(&path));
    if (child)
        return child;
    child = arena_new(u->arena, struct field);
    child->key = key;
    *list_push(u->arena, &parent->children) = child;
    parent->has_names |= !appends && !(slice_to_u64(key, &index) && index == parent->children.count - 1);
    map_put(&u->by_path, arena_copy(u->arena, buffer_slice(&path)), child);
    return child;
}

static struct field *field_named(struct unfolding *u, struct field *root, struct slice name)
{
    size_t bracket = slice_ends_with(name, S("]")) ? slice_find_byte(name, '[') : NOT_FOUND;
    struct field *field = child_of(u, root, slice_head(name, bracket), false);
    struct slice rest = slice_from(name, bracket);
    for (int depth = 0; rest.len && depth < MAX_BRACKETS && slice_skip(&rest, S("[")); depth++)
        field = child_of(u, field, slice_cut(&rest, ']'), true);
    return rest.len ? child_of(u, field, rest, false) : field;
}

static void write_values(struct buffer *out, slice_list values)
{
    buffer_add(out, values.count > 1 ? S("[") : S(""));
    EACH (value, values) {
        buffer_add(out, value == values.items ? S("") : S(","));
        json_write_string(out, *value);
    }
    buffer_add(out, values.count > 1 ? S("]") : S(""));
}

/* A name that has both a value and brackets keeps the value under an empty key. */
static void write_field(struct buffer *out, const struct field *field)
{
    if (field->children.count == 0 && field->values.count) {
        write_values(out, field->values);
        return;
    }
    bool is_object = field->has_names || field->values.count;
    buffer_add_byte(out, is_object ? '{' : '[');
    if (field->values.count) {
        json_write_key(out, "");
        write_values(out, field->values);
    }
    EACH (child, field->children) {
        json_write_comma(out);
        if (is_object) {
            json_write_string(out, (*child)->key);
            buffer_add_byte(out, ':');
        }
        write_field(out, *child);
    }
    buffer_add_byte(out, is_object ? '}' : ']');
}

static const struct json *read_form(struct arena *arena, struct slice form, bool unfolds)
{
    AUTO_ARENA struct arena scratch = {0};
    struct unfolding u = {&scratch};
    struct field root = {.has_names = true};
    for (struct slice name, value; form_next(&form, &name, &value);) {
        name = url_decode(&scratch, name, URL_FORM);
        struct field *field = unfolds ? field_named(&u, &root, name) : child_of(&u, &root, name, false);
        *list_push(&scratch, &field->values) = url_decode(&scratch, value, URL_FORM);
    }
    map_free(&u.by_path);
    AUTO_BUFFER struct buffer text = {0};
    write_field(&text, &root);
    return json_parse(arena, buffer_move(&text, arena), NULL);
}

const struct json *arguments_of_form(struct arena *arena, struct slice form)
{
    return read_form(arena, form, true);
}

const struct json *arguments_of_flat_form(struct arena *arena, struct slice form)
{
    return read_form(arena, form, false);
}

const struct json *arguments_of_request(struct arena *arena, const struct message *request)
{
    if (request->body.len == 0)
        return arguments_of_form(arena, target_query(request->target));
    struct operation operation = operation_of(arena, request);
    /* JSON first: curl and others label it as a form unless told otherwise. */
    const struct json *root = json_parse(arena, operation.name.len ? operation.content : request->body, NULL);
    if (!root && slice_equal_nocase(message_media_type(request), S("application/x-www-form-urlencoded")))
        return arguments_of_form(arena, request->body);
    return root;
}
