#include "sink/script/script.h"

#include "core/wire/url.h"
#include "sink/scene.h"
#include "sink/script/dialects.h"

enum { BYTES_PER_TOKEN = 4 };
enum { SAY, CALL };

static const char *const reply_keys[] = {"say", "call", NULL};

static struct slice as_json(struct arena *arena, const struct yaml *value)
{
    AUTO_BUFFER struct buffer json = {0};
    yaml_write_json(&json, value);
    return buffer_move(&json, arena);
}

static bool read_calls(const struct settings *s, const struct yaml *calls, struct model_reply *reply,
                       struct error *err)
{
    EACH_SETTING (call, calls) {
        if (call->type == YAML_TEXT && call->text.len) {
            *list_push(s->arena, &reply->tools) = (struct tool_use){.name = call->text, .arguments = S("{}")};
            continue;
        }
        if (call->type != YAML_MAP)
            return settings_must_be(s, call, "a tool with its arguments, such as {refund: {order: 7}}", err);
        EACH_YAML (tool, call) {
            if (tool->type != YAML_MAP && tool->type != YAML_NULL)
                return settings_must_be(s, tool, "the tool's arguments, such as {order: 7}", err);
            *list_push(s->arena, &reply->tools) = (struct tool_use){
                .name = tool->key->text, .arguments = tool->first ? as_json(s->arena, tool) : S("{}")};
        }
    }
    return true;
}

static bool read_reply(const struct settings *s, const struct yaml *item, struct model_reply *reply,
                       struct error *err)
{
    const struct yaml *members[COUNT_OF(reply_keys)] = {[SAY] = item->type == YAML_TEXT ? item : NULL};
    if (item->type == YAML_MAP && !settings_sort(s, item, reply_keys, members, err))
        return false;
    const struct yaml *say = members[SAY];
    /* A map is structured output, which a model gives as the text of its JSON. */
    reply->text = say && say->first ? as_json(s->arena, say) : yaml_text(say);
    if (!read_calls(s, members[CALL], reply, err))
        return false;
    if (reply->tools.count || (say && (say->first || say->type == YAML_TEXT)))
        return true;
    error_set(err, "a reply of the model needs 'say' or 'call'");
    error_hint(err, "write '- say: Done.' or '- call: {refund: {order: 7}}'");
    return settings_blame(s, item, err);
}

const struct model_script *model_script_read(const struct settings *s, const struct yaml *section,
                                             struct error *err)
{
    struct model_script *script = arena_new(s->arena, struct model_script);
    EACH_SETTING (item, section)
        if (!read_reply(s, item, list_push(s->arena, &script->replies), err))
            return NULL;
    return script;
}

static write_dialect *dialect_at(struct slice path)
{
    static const struct {
        struct slice path_suffix;
        write_dialect *write;
    } dialects[] = {
        {S_INIT("/chat/completions"), write_openai_chat}, {S_INIT("/responses"), write_openai_responses},
        {S_INIT("/messages"), write_anthropic},           {S_INIT("rawPredict"), write_anthropic},
        {S_INIT("generateContent"), write_gemini},
    };
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (slice_ends_with_nocase(path, dialects[i].path_suffix))
            return dialects[i].write;
    return NULL;
}

/* Such a call takes no part in the conversation, and so uses up no reply. */
static bool asks_for_no_words(struct slice path)
{
    return slice_find_nocase(path, S("embed")) != NOT_FOUND || slice_ends_with_nocase(path, S("tokens")) ||
           slice_is_one_of(target_last_segment(path), "moderations rerank");
}

static size_t output_bytes(const struct model_reply *reply)
{
    size_t bytes = reply->text.len;
    EACH (tool, reply->tools)
        bytes += tool->name.len + tool->arguments.len;
    return bytes;
}

static struct message *render(struct arena *arena, write_dialect *write, const struct message *request,
                              const struct model_reply *reply, size_t serial)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *asked = json_parse(&scratch, request->body, NULL), *model = json_get(asked, "model");
    bool streams_by_path = slice_ends_with(target_path(request->target), S(":streamGenerateContent"));
    struct utterance u = {
        .arena = &scratch,
        .reply = reply,
        .serial = serial,
        .model = json_is(model, JSON_STRING) ? model->raw : S("\"scripted\""),
        .input_tokens = request->body.len / BYTES_PER_TOKEN + 1,
        .output_tokens = output_bytes(reply) / BYTES_PER_TOKEN + 1,
        .streams = streams_by_path ? slice_contains(target_query(request->target), S("alt=sse"))
                                   : json_is(json_get(asked, "stream"), JSON_TRUE),
    };
    AUTO_BUFFER struct buffer body = {0};
    write(&body, &u);
    struct message *response = arena_new(arena, struct message);
    response->status = 200;
    message_add_header(arena, response, S("content-type"),
                       u.streams ? S("text/event-stream") : S("application/json"));
    /* Without alt=sse, Gemini streams one array. */
    response->body = streams_by_path && !u.streams ? arena_printf(arena, "[%.*s]", FMT(buffer_slice(&body)))
                                                   : buffer_move(&body, arena);
    return response;
}

static void warn_of_script(struct agent_case *candidate)
{
    if (candidate->verdict)
        *list_push(&candidate->arena, &candidate->verdict->warnings) =
            S("the model's replies were scripted, so this tests the agent's code and not its prompts");
}

bool model_script_answers(const struct model_script *script, size_t *served, struct agent_case *candidate,
                          struct call *call)
{
    struct slice path = target_path(call->request->target);
    if (!script || call->kind != CALL_MODEL || asks_for_no_words(path))
        return false;
    write_dialect *write = dialect_at(path);
    call->answered_by = ANSWERED_BY_CANNED;
    if (!write || *served == script->replies.count) {
        case_add_doubt(candidate, write ? S(DOUBT_SCRIPT_ENDED) : S(DOUBT_SCRIPT_UNSPOKEN));
        /* No SDK tries again after a 400. */
        call->response =
            json_answer(&candidate->arena, 400,
                        S("{\"error\":{\"type\":\"invalid_request_error\",\"message\":\"The scenario "
                          "scripts no reply to this request.\"}}"));
        return true;
    }
    if (++*served == 1)
        warn_of_script(candidate);
    call->response =
        render(&candidate->arena, write, call->request, &script->replies.items[*served - 1], *served);
    return true;
}
