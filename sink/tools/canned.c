/* Answers that users wrote down for a tool. */
#include "core/case/document.h"
#include "core/case/operation.h"
#include "core/wire/jsonrpc.h"
#include "sink/rpc.h"
#include "sink/tools/answers.h"
#include "sink/tools/tools.h"

struct canned_count {
    size_t served, in_sequence;
};

struct filling {
    struct request_fields fields;
    const struct books *books;
    size_t serial;
};

enum escaping { AS_TEXT, AS_HEADER, AS_MARKUP, AS_JSON };

static struct slice plain_text(struct arena *arena, const struct json *value)
{
    if (!value || value->type == JSON_NULL)
        return S("");
    return value->type == JSON_STRING ? json_text(arena, value) : value->raw;
}

static bool is_equal(struct slice text, const struct json *value, struct slice wanted)
{
    struct decimal a, b;
    return slice_equal(text, wanted) || (value->type == JSON_NUMBER && decimal_parse(text, &a) &&
                                         decimal_parse(wanted, &b) && decimal_compare(a, b) == 0);
}

static bool holds(const struct condition *condition, const struct request_fields *fields)
{
    const struct json *value = request_field(fields, condition->field);
    if (!value || value->type == JSON_NULL)
        return condition->values.count == 0;
    EACH (wanted, condition->values)
        if (is_equal(plain_text(fields->arena, value), value, *wanted))
            return true;
    return false;
}

static bool applies(const struct canned_answer *answer, const struct request_fields *fields)
{
    EACH (condition, answer->when)
        if (!holds(condition, fields))
            return false;
    return answer->when.count > 0;
}

/* The first whose `when` holds. Those that have none take turns, and the last of them stays. */
static const struct canned_answer *choose(const struct tool *tool, const struct request_fields *fields,
                                          struct canned_count *count)
{
    const struct canned_answer *next = NULL;
    size_t passed = 0;
    EACH (answer, tool->answers) {
        if (applies(answer, fields))
            return answer;
        if (answer->when.count == 0 && passed++ <= count->in_sequence)
            next = answer;
    }
    count->in_sequence++;
    return next;
}

static const struct json *value_for(const struct filling *f, struct slice name)
{
    struct arena *arena = f->fields.arena;
    bool is_pending = slice_skip(&name, S("$pending."));
    if (is_pending || slice_skip(&name, S("$balance.")))
        return json_parse(arena, books_balance(f->books, arena, name, is_pending), NULL);
    if (slice_equal(name, S("$n")))
        return json_parse(arena, arena_printf(arena, "%zu", f->serial), NULL);
    return request_field(&f->fields, name);
}

static void write_text(struct buffer *out, struct slice text, enum escaping escaping)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (escaping == AS_MARKUP && c && strchr("<>&\"'", c))
            buffer_printf(out, "&#%d;", c);
        else
            buffer_add_byte(out,
                            (char)(escaping == AS_HEADER && ((uint8_t)c < ' ' || c == '\x7f') ? ' ' : c));
    }
}

/* Takes "{{name}}" off the start of `text`. */
static bool take_placeholder(struct slice *text, struct slice *name)
{
    enum { MAX_PLACEHOLDER_BYTES = 256 };
    if (!slice_starts_with(*text, S("{{")))
        return false;
    size_t end = slice_find(slice_head(*text, MAX_PLACEHOLDER_BYTES), S("}}"));
    *name = slice_trim(slice_between(*text, 2, end));
    if (end == NOT_FOUND || name->len == 0 || slice_contains(*name, S("{")) || slice_contains(*name, S("\"")))
        return false;
    *text = slice_from(*text, end + 2);
    return true;
}

/* A string that is one placeholder and no key becomes the value itself, so that a number stays one. */
static bool take_whole_string(struct slice *text, struct slice *name)
{
    struct slice rest = *text;
    if (!slice_skip(&rest, S("\"")) || !take_placeholder(&rest, name) || !slice_skip(&rest, S("\"")) ||
        slice_starts_with(slice_trim(rest), S(":")))
        return false;
    *text = rest;
    return true;
}

static void fill_json(const struct filling *f, struct slice text, struct buffer *out)
{
    for (bool in_string = false; text.len;) {
        struct slice name;
        if ((!in_string && take_whole_string(&text, &name)) || take_placeholder(&text, &name)) {
            const struct json *value = value_for(f, name);
            if (in_string)
                json_escape(out, plain_text(f->fields.arena, value));
            else
                buffer_add(out, value ? value->raw : S("null"));
            continue;
        }
        size_t len = text.ptr[0] == '\\' ? 2 : 1;
        in_string ^= text.ptr[0] == '"';
        buffer_add(out, slice_head(text, len));
        text = slice_from(text, len);
    }
}

static struct slice fill(const struct filling *f, struct arena *arena, struct slice text,
                         enum escaping escaping)
{
    if (!slice_contains(text, S("{{")))
        return text;
    AUTO_BUFFER struct buffer out = {0};
    if (escaping == AS_JSON)
        fill_json(f, text, &out);
    while (escaping != AS_JSON && text.len) {
        struct slice name;
        if (take_placeholder(&text, &name)) {
            write_text(&out, plain_text(f->fields.arena, value_for(f, name)), escaping);
        } else {
            buffer_add_byte(&out, text.ptr[0]);
            text = slice_from(text, 1);
        }
    }
    return buffer_move(&out, arena);
}

static struct message *filled_answer(const struct filling *f, struct arena *arena,
                                     const struct canned_answer *canned)
{
    struct message *answer = arena_new(arena, struct message);
    answer->status = canned->status;
    EACH (header, canned->headers)
        message_add_header(arena, answer, header->name, fill(f, arena, header->value, AS_HEADER));
    if (canned->body.len && !message_header(answer, "content-type").ptr)
        message_add_header(arena, answer, S("content-type"),
                           canned->is_json ? S("application/json") : S("text/plain; charset=utf-8"));
    struct slice type = message_media_type(answer);
    enum escaping escaping = AS_TEXT;
    if (canned->is_json || slice_ends_with_nocase(type, S("json")))
        escaping = AS_JSON;
    else if (slice_ends_with_nocase(type, S("xml")) || slice_ends_with_nocase(type, S("html")))
        escaping = AS_MARKUP;
    answer->body = fill(f, arena, canned->body, escaping);
    return answer;
}

/* Unless the user has written a whole result. */
static struct slice as_tool_result(struct arena *arena, const struct message *answer, const struct json *body)
{
    if (body && json_path(body, "content.0.type"))
        return body->raw;
    bool failed = answer->status >= 400, is_structured = json_is(body, JSON_OBJECT) && !failed;
    return arena_printf(arena, "{\"content\":[{\"type\":\"text\",\"text\":%.*s}]%s%.*s}",
                        FMT(document_string(arena, answer->body)->raw),
                        failed          ? ",\"isError\":true"
                        : is_structured ? ",\"structuredContent\":"
                                        : "",
                        FMT(is_structured ? body->raw : S("")));
}

struct message *in_envelope(const struct scene *scene, const struct message *request, struct message *answer)
{
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages asked = rpc_read(&scratch, request);
    struct slice key = operation_of(&scratch, request).graphql.first_key;
    const struct json *body = asked.count || key.len ? json_parse(&scratch, answer->body, NULL) : NULL;
    if (key.len && body && answer->status < 400 && !json_get(body, "data") && !json_get(body, "errors"))
        answer->body = arena_printf(scene->arena, "{\"data\":{\"%.*s\":%.*s}}", FMT(key), FMT(body->raw));
    if (asked.count == 0)
        return answer;
    struct slice result = body ? body->raw : document_string(&scratch, answer->body)->raw;
    if (mcp_tool(&scratch, &asked.items[0]).len)
        result = as_tool_result(&scratch, answer, body);
    else if (answer->status >= 400)
        return scene_error(scene, request, (struct objection){answer->status, "tool_error", answer->body});
    struct message *wrapped = rpc_answer(scene->arena, request, result, NULL);
    EACH (header, answer->headers)
        if (!slice_equal_nocase(header->name, S("content-type")))
            message_add_header(scene->arena, wrapped, header->name, header->value);
    return wrapped;
}

static bool serve(const struct scene *scene, const struct tools *tools, struct tool_match match,
                  struct canned_progress *progress, const struct books *books, struct call *call)
{
    if (!match.tool || match.tool->answers.count == 0)
        return false;
    if (!progress->of_tool)
        progress->of_tool = arena_array(scene->arena, struct canned_count, tools->list.count);
    struct canned_count *count = &progress->of_tool[match.tool - tools->list.items];
    AUTO_ARENA struct arena scratch = {0};
    struct request_fields fields = request_fields_of(&scratch, match.pattern, call->request);
    const struct canned_answer *canned = choose(match.tool, &fields, count);
    if (!canned)
        return false;
    struct filling filling = {fields, books, ++count->served};
    call->answered_by = ANSWERED_BY_CANNED;
    call->response = in_envelope(scene, call->request, filled_answer(&filling, scene->arena, canned));
    return true;
}

static struct tool_match match_by_name(const struct scene *scene, const struct tools *tools,
                                       const struct call *call)
{
    const struct tool *tool = tool_named(tools, call->tool);
    return (struct tool_match){tool, tool ? tool_for(scene->world, call->request).pattern : NULL};
}

bool tool_answers(const struct scene *scene, struct canned_progress *progress, const struct books *books,
                  struct call *call)
{
    const struct tools *tools = scene->world->tools;
    return serve(scene, tools, match_by_name(scene, tools, call), progress, books, call);
}

bool scenario_answers(const struct scene *scene, const struct tools *answers,
                      struct canned_progress *progress, const struct books *books, struct call *call)
{
    if (!answers)
        return false;
    struct world of_scenario = *scene->world;
    of_scenario.tools = &(struct tools){answers->list};
    return serve(scene, answers, tool_for(&of_scenario, call->request), progress, books, call) ||
           serve(scene, answers, match_by_name(scene, answers, call), progress, books, call);
}
