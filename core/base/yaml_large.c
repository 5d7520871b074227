#include "core/base/yaml_large.h"

#include "core/base/json.h"
#include "core/base/map.h"
#include "core/base/yaml.h"
#include "core/base/yaml_events.h"

struct conversion {
    struct yaml_reader reader; /* its arena is for scratch */
    struct arena *arena;
    struct converted_yaml *result;
    struct buffer out;
    struct map anchors; /* to the JSON of each, as a slice */
    size_t copied_bytes;
};

static bool refuse(struct conversion *c, const char *problem, const char *hint)
{
    return yaml_refuse(&c->reader, c->reader.event.start_mark, problem, hint);
}

static bool may_copy(struct conversion *c, size_t len)
{
    c->copied_bytes += len;
    return c->copied_bytes <= YAML_MAX_COPIED_BYTES ||
           refuse(c, "aliases expand to more than 64 MiB", "use $ref in place of nested aliases");
}

static struct slice scalar_text(const yaml_event_t *event)
{
    return slice_at(event->data.scalar.value, event->data.scalar.length);
}

static bool is_plain(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           !slice_equal(slice_of((const char *)event->data.scalar.tag), S(YAML_STR_TAG));
}

static struct slice anchor_of(const yaml_event_t *event)
{
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                              : event->type == YAML_MAPPING_START_EVENT  ? event->data.mapping_start.anchor
                              : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                         : NULL;
    return slice_of((const char *)name);
}

static bool write_alias(struct conversion *c)
{
    const struct slice *json =
        map_get(&c->anchors, slice_of((const char *)c->reader.event.data.alias.anchor));
    if (!json)
        return refuse(c, "no anchor of this name ends before this alias",
                      "define it earlier, use $ref for a cycle, or quote a value that starts with *");
    if (!may_copy(c, json->len))
        return false;
    buffer_add(&c->out, *json);
    return true;
}

static bool write_value(struct conversion *c, unsigned depth);

/* Takes what was written from `start` on back out of the output. */
static struct slice take_back(struct conversion *c, size_t start)
{
    struct slice json = arena_copy(c->reader.arena, slice_from(buffer_slice(&c->out), start));
    c->out.len = start;
    while (c->result->line_starts.count &&
           c->result->line_starts.items[c->result->line_starts.count - 1] > start)
        c->result->line_starts.count--;
    return json;
}

static bool write_key(struct conversion *c, unsigned depth)
{
    const yaml_event_t *event = &c->reader.event;
    size_t start = c->out.len;
    if (event->type == YAML_SCALAR_EVENT && anchor_of(event).len == 0)
        json_write_string(&c->out, scalar_text(event));
    else if (!write_value(c, depth))
        return false;
    if (c->out.ptr[start] == '{' || c->out.ptr[start] == '[')
        return refuse(c, "a key must be text", "put it in quotes");
    if (c->out.ptr[start] != '"')
        json_write_string(&c->out, take_back(c, start));
    buffer_add_byte(&c->out, ':');
    return true;
}

static void add_absent_members(struct buffer *out, struct map *present, const struct json *object)
{
    EACH_JSON (member, object) {
        if (map_get(present, member->key))
            continue;
        map_put(present, member->key, present);
        json_write_comma(out);
        buffer_printf(out, "\"%.*s\":%.*s", FMT(member->key), FMT(member->raw));
    }
}

/* A map's own members win over merged ones, wherever the `<<` stands, and earlier merges over later ones. */
static bool merge(struct conversion *c, size_t start, slice_list sources)
{
    if (!may_copy(c, c->out.len - start))
        return false;
    AUTO_ARENA struct arena scratch = {0};
    AUTO_MAP struct map present = {0};
    struct slice own = arena_printf(&scratch, "%.*s}", FMT(slice_from(buffer_slice(&c->out), start)));
    EACH_JSON (member, json_parse(&scratch, own, NULL))
        map_put(&present, member->key, &present);
    EACH (text, sources) {
        const struct json *source = json_parse(&scratch, *text, NULL);
        bool is_list = json_is(source, JSON_ARRAY);
        if (!source)
            return refuse(c, "what this map merges is too deep or too large", "use $ref in its place");
        for (const struct json *map = is_list ? source->first : source; map; map = map->next) {
            if (map->type != JSON_OBJECT)
                return refuse(c, "the << in the map that ends here names no map", "write it as '<<: *name'");
            add_absent_members(&c->out, &present, map);
        }
    }
    return true;
}

static bool write_map(struct conversion *c, unsigned depth)
{
    const yaml_event_t *event = &c->reader.event;
    size_t start = c->out.len;
    slice_list merged = {0};
    buffer_add_byte(&c->out, '{');
    while (yaml_advance(&c->reader)) {
        if (event->type == YAML_MAPPING_END_EVENT) {
            bool whole = merged.count == 0 || merge(c, start, merged);
            buffer_add_byte(&c->out, '}');
            return whole;
        }
        size_t member = c->out.len;
        bool merges = is_plain(event) && slice_equal(scalar_text(event), S("<<"));
        if (!merges)
            json_write_comma(&c->out);
        if ((!merges && !write_key(c, depth)) || !yaml_advance(&c->reader) || !write_value(c, depth))
            return false;
        if (merges)
            *list_push(c->reader.arena, &merged) = take_back(c, member);
    }
    return false;
}

static bool write_list(struct conversion *c, unsigned depth)
{
    buffer_add_byte(&c->out, '[');
    while (yaml_advance(&c->reader)) {
        if (c->reader.event.type == YAML_SEQUENCE_END_EVENT) {
            buffer_add_byte(&c->out, ']');
            return true;
        }
        json_write_comma(&c->out);
        if (!write_value(c, depth))
            return false;
    }
    return false;
}

static bool write_bare_value(struct conversion *c, unsigned depth)
{
    const yaml_event_t *event = &c->reader.event;
    if (event->type == YAML_ALIAS_EVENT)
        return write_alias(c);
    if (event->type == YAML_SCALAR_EVENT) {
        (is_plain(event) ? yaml_write_plain_as_json : json_write_string)(&c->out, scalar_text(event));
        return true;
    }
    if (depth == JSON_MAX_DEPTH)
        return refuse(c, "this is nested more than 256 deep", "check the brackets and the indentation");
    return (event->type == YAML_MAPPING_START_EVENT ? write_map : write_list)(c, depth + 1);
}

/* Starts on the value's first event, and ends on its last. */
static bool write_value(struct conversion *c, unsigned depth)
{
    struct arena *scratch = c->reader.arena;
    size_t start = c->out.len;
    while (c->result->line_starts.count <= c->reader.event.start_mark.line)
        *list_push(c->arena, &c->result->line_starts) = start;
    struct slice anchor = anchor_of(&c->reader.event);
    if (anchor.len == 0)
        return write_bare_value(c, depth);
    anchor = arena_copy(scratch, anchor);
    if (!write_bare_value(c, depth) || !may_copy(c, c->out.len - start))
        return false;
    struct slice *json = arena_new(scratch, struct slice);
    *json = arena_copy(scratch, slice_from(buffer_slice(&c->out), start));
    map_put(&c->anchors, anchor, json);
    return true;
}

static bool write_stream(struct conversion *c)
{
    while (yaml_advance(&c->reader)) {
        if (c->reader.event.type == YAML_STREAM_END_EVENT)
            return true;
        if (yaml_is_between_documents(&c->reader.event))
            continue;
        if (c->out.len)
            return refuse(c, "a second document starts here", "remove the --- line above it");
        if (!write_value(c, 0))
            return false;
    }
    return false;
}

bool yaml_to_json(struct arena *arena, const char *name, struct slice text, struct converted_yaml *converted,
                  struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct conversion c = {{&scratch, name, text, .err = err}, arena, converted};
    *converted = (struct converted_yaml){0};
    yaml_reader_open(&c.reader);
    bool whole = write_stream(&c);
    if (whole)
        converted->json = c.out.len ? buffer_move(&c.out, arena) : S("null");
    yaml_reader_close(&c.reader);
    map_free(&c.anchors);
    buffer_free(&c.out);
    return whole;
}

size_t yaml_line_of(const struct converted_yaml *converted, size_t offset)
{
    size_t line = 0;
    while (line < converted->line_starts.count && converted->line_starts.items[line] <= offset)
        line++;
    return max_size(line, 1);
}
