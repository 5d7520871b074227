/* Which calls an expectation is about. */
#include "core/base/suggestion.h"
#include "core/case/operation.h"
#include "core/case/spelling.h"
#include "core/case/transcript.h"
#include "core/wire/url.h"
#include "replay/expect/model.h"

static const char *nearest_tool(const struct settings *s, const struct world *world, struct slice name)
{
    struct suggestion nearest = {.typed = name};
    if (!world || !world->tools)
        return NULL;
    EACH (tool, world->tools->list) {
        EACH (pattern, tool->patterns)
            if (slice_equal(pattern->operation, name))
                return NULL;
        suggestion_consider(&nearest, arena_copy(s->arena, tool->name).ptr);
    }
    return nearest.distance <= 2 ? nearest.name : NULL;
}

bool filter_read_name(const struct settings *s, const struct yaml *node, const struct world *world,
                      struct call_filter *f, struct error *err)
{
    if (!settings_text(s, node, &f->name, err))
        return false;
    f->tool = tool_named(world ? world->tools : NULL, f->name);
    if (f->tool)
        return true;
    if (!request_pattern_parse(f->name, &f->pattern, err))
        return settings_blame(s, node, err);
    const char *meant = nearest_tool(s, world, f->name);
    if (!meant)
        return true;
    error_set(err, "there is no tool '%.*s' under 'tools'", FMT(f->name));
    error_hint(err, "did you mean '%s'? For an MCP tool of this very name, write '* %.*s' in quotes", meant,
               FMT(f->name));
    return settings_blame(s, node, err);
}

static bool read_filter(const struct settings *s, const struct yaml *node, const struct world *world,
                        enum filter_use use, struct call_filter *f, struct error *err)
{
    enum { TOOL, WITH, TURN, TIMES, KEY_COUNT };
    const char *const keys[] = {"tool", "with", "turn", use == FILTER_COUNTED ? "times" : NULL, NULL};
    const struct yaml *members[KEY_COUNT] = {0};
    *f = (struct call_filter){node, .times = ONCE};
    if (node->type != YAML_MAP)
        members[TOOL] = node;
    else if (!settings_sort(s, node, keys, members, err))
        return false;
    if (!members[TOOL])
        return settings_must_be(s, node, "a tool's name, or a map with 'tool'", err);
    return filter_read_name(s, members[TOOL], world, f, err) &&
           matcher_read_fields(s, members[WITH], &f->with, err) &&
           times_read(s, members[TIMES], &f->times, err) && settings_count(s, members[TURN], &f->turn, err) &&
           (!members[TURN] || f->turn || settings_must_be(s, members[TURN], "a turn's number, from 1", err));
}

bool filters_read(const struct settings *s, const struct yaml *list, const struct world *world,
                  enum filter_use use, filter_list *filters, struct error *err)
{
    EACH_SETTING (item, list) {
        if (filters->count == MAX_ENTRIES)
            return settings_must_be(s, list, "a list of at most 1000", err);
        if (!read_filter(s, item, world, use, list_push(s->arena, filters), err))
            return false;
    }
    return true;
}

struct slice filter_text(struct arena *arena, const struct call_filter *f, struct slice how_often)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%.*s%s%.*s", FMT(f->name), how_often.len ? " " : "", FMT(how_often));
    if (f->turn)
        buffer_printf(&text, " in turn %ju", (uintmax_t)f->turn);
    if (f->with.parts.count)
        buffer_printf(&text, "%s with %.*s", how_often.len ? "," : "", FMT(matcher_text(arena, &f->with)));
    return buffer_move(&text, arena);
}

const struct message *attempt_stored(const struct check *c, struct attempt *a)
{
    if (!a->stored)
        a->stored = check_as_stored(c, a->call->request);
    return a->stored;
}

const struct tool *attempt_tool(const struct check *c, const struct attempt *a)
{
    return tool_for(c->evidence->world, a->call->request).tool;
}

struct slice attempt_name(struct check *c, struct attempt *a)
{
    const struct message *m = attempt_stored(c, a);
    struct slice name = a->call->tool.len ? a->call->tool : operation_of(c->arena, m).name;
    return name.len ? name
                    : arena_printf(c->arena, "%.*s %.*s%.*s", FMT(m->method), FMT(m->host),
                                   FMT(target_path(m->target)));
}

bool filter_names(struct check *c, const struct call_filter *f, struct attempt *a)
{
    const struct world *world = c->evidence->world;
    if (f->tool)
        return attempt_tool(c, a) == f->tool;
    if (a->call->kind == CALL_WRITE && spelling_of_write(f->name, a->call->request) == SPELLING_SAME)
        return true;
    /* A run keeps its tools' names, and may be checked without their configuration. */
    return slice_equal(a->call->tool, f->name) ||
           request_pattern_match(&f->pattern, world, a->call->request) ||
           (a->call->kind != CALL_MODEL && request_pattern_match(&f->pattern, world, attempt_stored(c, a)));
}

static struct request_fields fields_of(struct check *c, const struct call_filter *f,
                                       const struct message *request)
{
    const struct request_pattern *pattern =
        f->pattern.path.len ? &f->pattern : tool_for(c->evidence->world, request).pattern;
    struct request_fields fields = request_fields_of(c->arena, pattern, request);
    if (!fields.arguments)
        fields.arguments = json_parse(c->arena, transcribe_body(c->arena, request), NULL);
    return fields;
}

miss_list filter_misses(struct check *c, const struct call_filter *f, struct attempt *a)
{
    miss_list misses = {0};
    if (f->with.parts.count == 0)
        return misses;
    const struct message *request = a->call->request;
    struct request_fields sent = fields_of(c, f, request), stored = fields_of(c, f, attempt_stored(c, a));
    EACH (part, f->with.parts) {
        struct value value = {request_field(&sent, part->field), request_field(&stored, part->field)};
        /* A batch, or a body of an unknown kind, may hold the field all the same. */
        if (!value.sent && (request->body.len || request->omitted.len) &&
            !json_is(sent.arguments, JSON_OBJECT))
            c->probe.trouble =
                arena_printf(c->arena, "%.*s was sent with a body in which '%.*s' cannot be looked up",
                             FMT(attempt_name(c, a)), FMT(part->field));
        matcher_misses(&c->probe, part, part->field, value, &misses);
    }
    return misses;
}

struct value attempt_field(struct check *c, const struct call_filter *f, struct attempt *a, struct slice name)
{
    struct request_fields sent = fields_of(c, f, a->call->request),
                          stored = fields_of(c, f, attempt_stored(c, a));
    return (struct value){request_field(&sent, name), request_field(&stored, name)};
}

bool filter_fits(struct check *c, const struct call_filter *f, struct attempt *a)
{
    return (f->turn == 0 || f->turn == a->turn) && filter_names(c, f, a) && filter_misses(c, f, a).count == 0;
}
