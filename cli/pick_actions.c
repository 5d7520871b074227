#include "cli/pick_actions.h"

#include "core/base/yaml_write.h"
#include "core/case/compare.h"
#include "core/case/minted.h"
#include "core/case/operation.h"
#include "core/case/transcript.h"
#include "core/case/volatile.h"
#include "core/wire/url.h"
#include "sink/faults/faults.h"
#include "sink/tools/tools.h"

/* Less than this of a text says too little to be worth expecting. */
enum { MIN_STEADY_BYTES = 8 };

struct action {
    struct arena *arena;
    const struct agent_case *c;
    const struct message *request;
    struct request_fields fields;
    struct buffer with; /* a JSON object, still open */
};

bool call_is_pickable(const struct call *call)
{
    enum fault_effect effect = fault_effect(call->fault);
    bool was_refused = call->answered_by == ANSWERED_BY_REFUSAL ||
                       (call->answered_by == ANSWERED_BY_STATE && call->response && !call_succeeded(call));
    return call->kind == CALL_WRITE && effect != FAULT_TURNED_AWAY &&
           (effect == FAULT_TOOK_EFFECT || !was_refused);
}

/* Attempts under one idempotency key are one action. */
static bool is_retry(const struct agent_case *c, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct comparison itself = {&scratch, c, c, &(alias_list){0}};
    struct slice key = idempotency_key(&scratch, call->request);
    EACH (turn, c->turns) {
        EACH (earlier, turn->calls) {
            if (earlier == call || key.len == 0)
                return false;
            if (call_is_pickable(earlier) && slice_equal(idempotency_key(&scratch, earlier->request), key) &&
                requests_match(&itself, earlier->request, call->request, COMPARE_CONTENT))
                return true;
        }
    }
    return false;
}

static struct request_fields fields_of(struct arena *arena, const struct request_pattern *pattern,
                                       const struct message *request)
{
    struct request_fields fields = request_fields_of(arena, pattern, request);
    if (!fields.arguments)
        fields.arguments = json_parse(arena, transcribe_body(arena, request), NULL);
    return fields;
}

bool action_has_fields(const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    return !request->omitted.len && json_is(fields_of(&scratch, NULL, request).arguments, JSON_OBJECT);
}

/* The longest stretch of `text` that the next play will have too: all of it, unless a part was made up. */
static struct slice steady_part(const struct action *a, struct slice field, struct slice text)
{
    if (is_own_credential(field, text) && !case_had_received(a->c, a->request, text))
        return S("");
    struct slice longest = S("");
    size_t start = 0;
    for (struct slice rest = text, before; rest.len;) {
        struct minted value = minted_next(&rest, field, &before);
        if (value.kind == MINTED_NOTHING || case_had_received(a->c, a->request, value.text))
            continue;
        size_t end = text.len - rest.len - value.text.len;
        longest = end - start > longest.len ? slice_between(text, start, end) : longest;
        start = text.len - rest.len;
    }
    return text.len - start > longest.len ? slice_from(text, start) : longest;
}

static void add_field(struct action *a, struct slice path, struct slice field, const struct json *value)
{
    size_t index = 0;
    EACH_JSON (child, value) {
        bool is_member = value->type == JSON_OBJECT;
        struct slice key = is_member ? json_key(a->arena, child) : arena_printf(a->arena, "%zu", index++);
        add_field(a, arena_printf(a->arena, "%.*s%s%.*s", FMT(path), path.len ? "." : "", FMT(key)),
                  is_member ? key : field, child);
    }
    /* Another field may go by the same name, and would be the one that is checked. */
    if (!value || value->first || path.len == 0 || request_field(&a->fields, path) != value)
        return;
    struct slice text = json_text(a->arena, value), steady = steady_part(a, field, text);
    if (steady.len < text.len && steady.len < MIN_STEADY_BYTES)
        return;
    json_write_comma(&a->with);
    json_write_string(&a->with, path);
    if (steady.len == text.len)
        buffer_printf(&a->with, ":%.*s", FMT(value->raw));
    else
        buffer_printf(&a->with, ":{\"contains\":%.*s}", FMT(document_string(a->arena, steady)->raw));
}

/* With `a`, only ids that the agent made up become stars; without, all do. */
static struct slice pattern_of(struct arena *arena, const struct message *request, const struct action *a)
{
    if (slice_equal(request->scheme, S("smtp")))
        return S("SMTP");
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%.*s %.*s", FMT(request->method), FMT(request->host));
    for (struct slice rest = slice_from(target_path(request->target), 1); rest.len;) {
        struct slice segment = slice_cut(&rest, '/');
        bool varies = a ? steady_part(a, S(""), segment).len < segment.len : segment_is_id(segment);
        buffer_printf(&text, "/%.*s", FMT(varies ? S("*") : segment));
    }
    return buffer_move(&text, arena);
}

/* A batch has no one name. */
static struct slice lone_operation(struct arena *arena, const struct message *request)
{
    struct slice name = operation_of(arena, request).name;
    return slice_contains(name, S(" ")) ? S("") : name;
}

struct slice action_name(struct arena *arena, const struct call *call)
{
    struct slice name = call->tool.len ? call->tool : lone_operation(arena, call->request);
    return name.len ? name : pattern_of(arena, call->request, NULL);
}

/* A tool's name would not tell order 7 from order 9, unless its pattern names that part of the path. */
static bool names_every_id(const struct action *a)
{
    size_t ids = 0;
    for (struct slice rest = target_path(a->request->target); rest.len;)
        ids += segment_is_id(slice_cut(&rest, '/'));
    return ids <= (a->fields.path ? a->fields.path->count : 0);
}

/* A JSON object, still open. */
static struct slice describe(struct arena *arena, const struct agent_case *c, const struct call *call,
                             const struct world *world)
{
    struct tool_match match = tool_for(world, call->request);
    struct action a = {arena, c, call->request, fields_of(arena, match.pattern, call->request)};
    struct slice name =
        match.tool && action_has_fields(call->request) && names_every_id(&a) ? match.tool->name : S("");
    if (name.len == 0) {
        a.fields = fields_of(arena, NULL, call->request);
        name = lone_operation(arena, call->request);
    }
    name = name.len ? name : pattern_of(arena, call->request, &a);
    buffer_add_byte(&a.with, '{');
    const struct json *parts[] = {a.fields.path, a.fields.arguments, a.fields.query};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (json_is(parts[i], JSON_OBJECT) && action_has_fields(call->request))
            add_field(&a, S(""), S(""), parts[i]);
    struct slice with =
        a.with.len > 1 ? arena_printf(arena, ",\"with\":%.*s}", FMT(buffer_slice(&a.with))) : S("");
    buffer_free(&a.with);
    return arena_printf(arena, "{\"tool\":%.*s%.*s", FMT(document_string(arena, name)->raw), FMT(with));
}

struct slice actions_as_expected(struct arena *arena, const struct agent_case *c, const struct world *world)
{
    struct run {
        struct slice action;
        size_t times;
    };
    LIST(struct run) runs = {0};
    bool in_order = true;
    EACH (turn, c->turns) {
        int64_t busy_until_ns = 0;
        EACH (call, turn->calls) {
            if (!turn->request || !call_is_pickable(call) || is_retry(c, call))
                continue;
            struct slice action = describe(arena, c, call, world);
            struct run *run = NULL;
            EACH (earlier, runs)
                run = slice_equal(earlier->action, action) ? earlier : run;
            /* Actions that overlapped, or took turns, have no one order. */
            in_order = in_order && call->request->started_ns >= busy_until_ns &&
                       (!run || run == &runs.items[runs.count - 1]);
            busy_until_ns = call->response ? call->response->started_ns : 0;
            run = run ? run : list_push(arena, &runs);
            *run = (struct run){action, run->times + 1};
        }
    }
    if (runs.count == 0)
        return S("{\"nothing\":true}");
    AUTO_BUFFER struct buffer json = {0};
    buffer_add(&json, S("{\"actions\":["));
    EACH (run, runs) {
        json_write_comma(&json);
        buffer_printf(&json, "%.*s,\"times\":%zu}", FMT(run->action), run->times);
    }
    buffer_printf(&json, "]%s,\"no_other_actions\":true}",
                  in_order && runs.count > 1 ? ",\"in_order\":true" : "");
    return buffer_move(&json, arena);
}

void write_actions_as_expected(struct buffer *yaml, const struct agent_case *c, const struct world *world)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *expect = json_parse(&scratch, actions_as_expected(&scratch, c, world), NULL);
    if (!expect)
        abort(); /* we wrote it */
    yaml_write_member(yaml, S("expect"), expect);
}
