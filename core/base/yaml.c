#include "core/base/yaml.h"

#include "core/base/map.h"
#include "core/base/yaml_events.h"

static struct yaml *read_value(struct yaml_reader *r, unsigned depth);

static bool read_scalar(struct yaml_reader *r, struct yaml *node)
{
    node->text = arena_copy(r->arena, slice_at(r->event.data.scalar.value, r->event.data.scalar.length));
    bool is_null = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (node->text.len == 0 || slice_is_one_of(node->text, "~ null"));
    node->type = is_null ? YAML_NULL : YAML_TEXT;
    node->is_plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return slice_find_byte(node->text, '\0') == NOT_FOUND ||
           yaml_refuse(r, r->event.start_mark, "this value holds a NUL", "remove it");
}

static struct yaml *read_key(struct yaml_reader *r, struct map *seen)
{
    yaml_mark_t mark = r->event.start_mark;
    if (r->event.type == YAML_MAPPING_START_EVENT || r->event.type == YAML_SEQUENCE_START_EVENT) {
        yaml_refuse(r, mark, "a key must be text", "put it in quotes");
        return NULL;
    }
    struct yaml *key = read_value(r, 0);
    if (!key)
        return NULL;
    const struct yaml *earlier = map_get(seen, key->text);
    if (earlier) {
        yaml_refuse(
            r, mark,
            arena_printf(r->arena, "'%s' is already given on line %zu", key->text.ptr, earlier->line).ptr,
            "keep one of the two");
        return NULL;
    }
    map_put(seen, key->text, key);
    return yaml_advance(r) ? key : NULL;
}

static bool read_children(struct yaml_reader *r, struct yaml *parent, unsigned depth)
{
    AUTO_MAP struct map seen = {0};
    parent->type = r->event.type == YAML_MAPPING_START_EVENT ? YAML_MAP : YAML_LIST;
    if (depth == YAML_MAX_DEPTH)
        return yaml_refuse(r, r->event.start_mark, "this is nested too deeply",
                           "check the brackets and the indentation");
    for (const struct yaml **link = &parent->first; yaml_advance(r);) {
        if (r->event.type == YAML_MAPPING_END_EVENT || r->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        const struct yaml *key = parent->type == YAML_MAP ? read_key(r, &seen) : NULL;
        struct yaml *child = key || parent->type == YAML_LIST ? read_value(r, depth + 1) : NULL;
        if (!child)
            return false;
        child->key = key;
        *link = child;
        link = &child->next;
    }
    return false;
}

static bool has_tag(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return event->data.scalar.tag;
    return event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.tag
                                                   : event->data.sequence_start.tag;
}

/* Starts on the value's first event, and ends on its last. */
static struct yaml *read_value(struct yaml_reader *r, unsigned depth)
{
    yaml_mark_t mark = r->event.start_mark;
    struct yaml *node = arena_new(r->arena, struct yaml);
    *node = (struct yaml){.line = mark.line + 1, .column = mark.column + 1, .text = S("")};
    bool read;
    if (r->event.type == YAML_ALIAS_EVENT) /* a few of them can stand for a tree of any size */
        read = yaml_refuse(r, mark, "aliases are not supported",
                           "write the value out, or quote it if it starts with *");
    else if (has_tag(&r->event))
        read = yaml_refuse(r, mark, "tags are not supported",
                           "remove the tag, or quote the value if it starts with !");
    else
        read = r->event.type == YAML_SCALAR_EVENT ? read_scalar(r, node) : read_children(r, node, depth);
    return read ? node : NULL;
}

static const struct yaml *read_stream(struct yaml_reader *r)
{
    static const struct yaml nothing = {.line = 1, .column = 1, .text = S_INIT("")};
    const struct yaml *root = &nothing;
    while (root && yaml_advance(r)) {
        if (r->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (yaml_is_between_documents(&r->event))
            continue;
        if (root != &nothing) {
            yaml_refuse(r, r->event.start_mark, "a second document starts here",
                        "remove the --- line above it");
            return NULL;
        }
        root = read_value(r, 0);
    }
    return NULL;
}

const struct yaml *yaml_parse(struct arena *arena, const char *name, struct slice text, struct error *err)
{
    struct yaml_reader r = {arena, name, text, .err = err};
    if (text.len > YAML_MAX_BYTES) {
        yaml_refuse(&r, (yaml_mark_t){0}, "the file is larger than 1 MiB", "check that it is the right file");
        return NULL;
    }
    yaml_reader_open(&r);
    const struct yaml *root = read_stream(&r);
    yaml_reader_close(&r);
    return root;
}
