#include "core/wire/jsonrpc.h"

#include "core/wire/sse.h"
#include "core/wire/url.h"

static bool add_message(struct arena *arena, struct rpc_messages *messages, const struct json *value)
{
    struct slice method = json_text(arena, json_get(value, "method"));
    if (!json_get(value, "jsonrpc") ||
        (!method.len && !json_get(value, "result") && !json_get(value, "error")))
        return false;
    *list_push(arena, messages) =
        (struct rpc_message){value, json_get(value, "id"), method, json_get(value, "params")};
    return true;
}

static bool add_document(struct arena *arena, struct rpc_messages *messages, struct slice text)
{
    const struct json *root = json_parse(arena, text, NULL);
    if (!json_is(root, JSON_ARRAY))
        return add_message(arena, messages, root);
    messages->is_batch = true;
    EACH_JSON (element, root)
        if (!add_message(arena, messages, element))
            return false;
    return true;
}

struct rpc_messages rpc_read(struct arena *arena, const struct message *m)
{
    struct rpc_messages messages = {0};
    if (!m || !slice_contains(m->body, S("\"jsonrpc\"")))
        return messages;
    if (!message_is_event_stream(m))
        return add_document(arena, &messages, m->body) ? messages : (struct rpc_messages){0};
    for (struct slice rest = m->body; rest.len;)
        add_document(arena, &messages, sse_data(arena, sse_next_event(&rest)));
    return messages;
}

const struct json *rpc_response_to(struct rpc_messages responses, const struct json *id)
{
    EACH (message, responses)
        if (id && message->id && message->method.len == 0 && slice_equal(message->id->raw, id->raw))
            return message->whole;
    return NULL;
}

struct slice mcp_tool(struct arena *arena, const struct rpc_message *message)
{
    return slice_equal(message->method, S("tools/call")) ? json_text(arena, json_get(message->params, "name"))
                                                         : S("");
}

/* Methods are listed one by one: another service's "notifications/send" or "initialize" may well act. */
bool mcp_is_upkeep(const struct rpc_message *message)
{
    if (slice_equal(message->method, S("initialize")))
        return json_get(message->params, "protocolVersion");
    if (slice_equal(message->method, S("ping")))
        return !json_first(message->params) || json_get(message->params, "_meta");
    return slice_is_one_of(message->method,
                           "notifications/initialized notifications/cancelled notifications/progress "
                           "notifications/roots/list_changed logging/setLevel resources/subscribe "
                           "resources/unsubscribe");
}

bool mcp_is_lookup(const struct rpc_message *message)
{
    return slice_is_one_of(message->method,
                           "tools/list prompts/list resources/list resources/templates/list resources/read "
                           "prompts/get completion/complete tasks/get tasks/list tasks/result");
}

bool mcp_opens_stream(const struct message *request)
{
    return slice_equal(request->method, S("GET")) &&
           slice_contains(message_header(request, "accept"), S("text/event-stream")) &&
           (message_header(request, "mcp-session-id").ptr ||
            message_header(request, "mcp-protocol-version").ptr);
}

/* The path counts too, since an agent may pass the header on to a DELETE that acts. */
bool mcp_ends_session(const struct message *request)
{
    struct slice last = target_last_segment(request->target);
    return slice_equal(request->method, S("DELETE")) && message_header(request, "mcp-session-id").ptr &&
           (last.len == 0 || slice_equal_nocase(last, S("mcp")));
}

bool mcp_request_is_upkeep(const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages messages = rpc_read(&scratch, request);
    EACH (message, messages)
        if (!mcp_is_upkeep(message))
            return false;
    return messages.count || mcp_opens_stream(request) || mcp_ends_session(request);
}
