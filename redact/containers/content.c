#include "redact/containers/content.h"

#include "core/base/utf8.h"

bool is_plain_text(struct slice bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        if ((uint8_t)bytes.ptr[i] < ' ' && !is_space(bytes.ptr[i]))
            return false;
    return utf8_is_valid(bytes);
}

static bool is_utf8(struct slice bytes)
{
    return slice_find_byte(bytes, '\0') == NOT_FOUND && utf8_is_valid(bytes);
}

bool is_utf8_body(struct slice body)
{
    size_t end = body.len;
    while (end && body.len - end < 3 && (uint8_t)body.ptr[end - 1] >= 0x80)
        end--;
    while (end && body.len - end < 6 && ((uint8_t)byte_at(body, end) & 0xC0) == 0x80)
        end--;
    return slice_find_byte(body, '\0') == NOT_FOUND && utf8_is_valid(slice_head(body, end));
}

static struct slice media_type(struct slice type)
{
    return slice_trim(slice_cut(&type, ';'));
}

static bool is_opaque_type(struct slice type)
{
    struct slice subtype = media_type(type), top = slice_cut(&subtype, '/');
    return slice_is_one_of(top, "image audio video font") && !slice_ends_with_nocase(subtype, S("xml")) &&
           !slice_ends_with_nocase(subtype, S("mpegurl"));
}

struct node *tree_read_declared(struct tree *t, struct slice bytes, struct slice type, struct field field)
{
    if (t->depth >= MAX_NESTING)
        return tree_read_field(t, bytes, field, NULL);
    if (slice_equal(type, S("application/json")) &&
        byte_at(bytes, 0) == '{') /* most bodies, and none of these */
        return NULL;
    if (is_opaque_format(bytes) || is_opaque_placeholder(bytes) ||
        (is_opaque_type(type) && (!is_plain_text(bytes) || slice_starts_with_nocase(type, S("audio/")))))
        return read_opaque(t, bytes);
    t->depth++;
    struct node *node = read_mail(t, bytes, type, field);
    /* Beside a boundary, a charset is not that of the whole body, whose parts may be binary. */
    if (!node && !header_parameter(type, "boundary").len)
        node = read_charset(t, bytes, type, field);
    if (!node)
        node = read_multipart(t, bytes, type, field);
    t->depth--;
    if (!node && slice_is_one_of(media_type(type), "text/csv text/tab-separated-values") &&
        is_utf8_body(bytes))
        node = tree_read_field(t, bytes, field, open_table);
    return node;
}

struct node *read_content(struct tree *t, struct slice bytes, struct slice type, struct field field)
{
    struct node *node = tree_read_declared(t, bytes, type, field);
    if (node)
        return node;
    if (!is_utf8(bytes))
        return read_opaque(t, bytes);
    if (slice_equal_nocase(media_type(type), S("application/x-www-form-urlencoded")))
        return tree_read_field(t, bytes, field, open_form);
    if (slice_equal_nocase(media_type(type), S("text/event-stream")))
        return tree_read_field(t, bytes, field, open_event_stream);
    return field.subject ? tree_read_field(t, bytes, field, NULL) : tree_read(t, bytes, field.role);
}

struct coded {
    struct node *inner;
    write_coded *write;
    struct slice model;
};

static void settle_coded(struct tree *t, struct node *node)
{
    const struct coded *coded = node->state;
    if (!node_changes(t, coded->inner))
        return;
    AUTO_BUFFER struct buffer out = {0};
    coded->write(&out, tree_rewrite(t, coded->inner, t->arena), coded->model);
    node_replace(t, node, node->text, buffer_slice(&out));
}

struct node *node_around(struct tree *t, struct slice text, struct node *inner, write_coded *write,
                         struct slice model)
{
    struct coded *coded = arena_new(t->arena, struct coded);
    *coded = (struct coded){inner, write, model};
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = text,
                          .is_container = true,
                          .uninspectable = inner->uninspectable,
                          .inner = inner,
                          .settle = settle_coded,
                          .state = coded};
    return node;
}

bool node_adopt(struct tree *t, struct node *node, struct node *child)
{
    if (child)
        part_attach(t, node, node->text, ENCODING_NONE, child);
    return child;
}
