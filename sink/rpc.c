#include "sink/rpc.h"

#include "core/wire/jsonrpc.h"
#include "core/wire/sse.h"

struct echo {
    struct arena *arena;
    struct rpc_messages recorded, made; /* they match, message by message */
};

static const struct json *token_of(const struct rpc_message *request)
{
    return json_path(request->params, "_meta.progressToken");
}

static const struct json *counterpart(const struct echo *e, const struct json *old, bool is_token)
{
    for (size_t i = 0; old && i < e->recorded.count && i < e->made.count; i++) {
        const struct rpc_message *before = &e->recorded.items[i], *after = &e->made.items[i];
        const struct json *value = is_token ? token_of(before) : before->id;
        if (value && (e->made.count == 1 || slice_equal(value->raw, old->raw)))
            return is_token ? token_of(after) : after->id;
    }
    return NULL;
}

/* A request from the server keeps its id, which is the server's own. */
static struct slice echoed(const struct echo *e, struct slice document)
{
    AUTO_BUFFER struct buffer out = {0};
    struct rpc_messages messages = rpc_read(e->arena, &(struct message){.body = document});
    EACH (message, messages) {
        bool is_token = message->method.len > 0;
        const struct json *old = is_token ? json_get(message->params, "progressToken") : message->id;
        const struct json *new = counterpart(e, old, is_token);
        if (!new)
            continue;
        size_t before = (size_t)(old->raw.ptr - document.ptr);
        buffer_add(&out, slice_head(document, before));
        buffer_add(&out, new->raw);
        document = slice_from(document, before + old->raw.len);
    }
    buffer_add(&out, document);
    return buffer_move(&out, e->arena);
}

/* An id holds no line break, so the data has as many lines as before, and each goes back in its place. */
static void write_event(const struct echo *e, struct buffer *out, struct slice event)
{
    struct slice data = echoed(e, sse_data(e->arena, event)), unread = event;
    for (struct slice line; sse_next_field(&unread, "data", &line);) {
        size_t before = (size_t)(line.ptr - event.ptr);
        buffer_add(out, slice_head(event, before));
        buffer_add(out, slice_cut(&data, '\n'));
        event = slice_from(event, before + line.len);
    }
    buffer_add(out, event);
}

void rpc_echo_ids(struct arena *arena, struct message *answer, const struct message *recorded,
                  const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct echo e = {&scratch, .made = rpc_read(&scratch, request)};
    if (!answer || e.made.count == 0)
        return;
    e.recorded = rpc_read(&scratch, recorded);
    if (!message_is_event_stream(answer)) {
        answer->body = arena_copy(arena, echoed(&e, answer->body));
        return;
    }
    AUTO_BUFFER struct buffer out = {0};
    for (struct slice rest = answer->body; rest.len;)
        write_event(&e, &out, sse_next_event(&rest));
    answer->body = buffer_move(&out, arena);
}

static const struct result_row {
    struct slice method, result;
} empty_results[] = {
    {S_INIT("tools/list"), S_INIT("{\"tools\":[]}")},
    {S_INIT("prompts/list"), S_INIT("{\"prompts\":[]}")},
    {S_INIT("prompts/get"), S_INIT("{\"messages\":[]}")},
    {S_INIT("resources/list"), S_INIT("{\"resources\":[]}")},
    {S_INIT("resources/templates/list"), S_INIT("{\"resourceTemplates\":[]}")},
    {S_INIT("resources/read"), S_INIT("{\"contents\":[]}")},
    {S_INIT("completion/complete"), S_INIT("{\"completion\":{\"values\":[]}}")},
    {S_INIT("tasks/list"), S_INIT("{\"tasks\":[]}")},
};

static void write_tool_result(struct buffer *out, const struct json *arguments)
{
    struct slice echo = json_is(arguments, JSON_OBJECT) ? arguments->raw : S("{}");
    buffer_add(out, S("{\"content\":[{\"type\":\"text\",\"text\":"));
    json_write_string(out, echo);
    buffer_printf(out, "}],\"structuredContent\":%.*s}", FMT(echo));
}

static void write_made_up_result(struct buffer *out, const struct rpc_message *message)
{
    const struct json *version = json_get(message->params, "protocolVersion");
    if (version && slice_equal(message->method, S("initialize"))) {
        buffer_printf(
            out,
            "{\"protocolVersion\":%.*s,\"capabilities\":{\"tools\":{},\"prompts\":{},\"resources\":{},"
            "\"logging\":{}},\"serverInfo\":{\"name\":\"stand-in\",\"version\":\"0\"}}",
            FMT(version->raw));
        return;
    }
    if (slice_equal(message->method, S("tools/call"))) {
        write_tool_result(out, json_get(message->params, "arguments"));
        return;
    }
    struct slice result = S("{}");
    for (size_t i = 0; i < COUNT_OF(empty_results); i++)
        if (slice_equal(message->method, empty_results[i].method))
            result = empty_results[i].result;
    buffer_add(out, result);
}

static void write_responses(struct buffer *out, struct rpc_messages made, struct slice known_result,
                            const struct call *similar)
{
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages asked = rpc_read(&scratch, similar ? similar->request : NULL);
    struct rpc_messages got = rpc_read(&scratch, similar ? similar->response : NULL);
    for (size_t i = 0; i < made.count; i++) {
        const struct rpc_message *message = &made.items[i];
        if (!message->id || message->method.len == 0)
            continue;
        const struct json *model =
            i < asked.count ? json_get(rpc_response_to(got, asked.items[i].id), "result") : NULL;
        json_write_comma(out);
        buffer_printf(out, "{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"result\":", FMT(message->id->raw));
        if (known_result.len || model)
            buffer_add(out, known_result.len ? known_result : model->raw);
        else
            write_made_up_result(out, message);
        buffer_add_byte(out, '}');
    }
}

struct message *rpc_answer(struct arena *arena, const struct message *request, struct slice known_result,
                           const struct call *similar)
{
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages made = rpc_read(&scratch, request);
    if (made.count == 0 && !mcp_opens_stream(request) && !mcp_ends_session(request))
        return NULL;
    AUTO_BUFFER struct buffer out = {0};
    write_responses(&out, made, known_result, similar);
    struct message *answer = arena_new(arena, struct message);
    /* 405 is how a server says that it offers no stream, and clients then stop asking. */
    answer->status = mcp_opens_stream(request) ? 405 : made.count && out.len == 0 ? 202 : 200;
    if (out.len == 0)
        return answer;
    answer->body = made.is_batch ? arena_printf(arena, "[%.*s]", FMT(out)) : buffer_move(&out, arena);
    message_add_header(arena, answer, S("content-type"), S("application/json"));
    if (made.count && slice_equal(made.items[0].method, S("initialize")))
        message_add_header(arena, answer, S("mcp-session-id"), S("stand-in"));
    return answer;
}
