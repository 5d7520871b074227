#include "sink/result.h"

#include "core/case/operation.h"
#include "core/wire/jsonrpc.h"

static const struct json *rpc_response(struct arena *arena, const struct call *call,
                                       struct rpc_messages asked)
{
    const struct json *id = asked.count ? asked.items[0].id : NULL;
    return id ? rpc_response_to(rpc_read(arena, call->response), id) : NULL;
}

static const struct json *present(const struct json *value)
{
    return json_is(value, JSON_NULL) ? NULL : value;
}

bool call_was_accepted(const struct call *call)
{
    if (call_success_was_hidden(call))
        return true;
    if (!call_succeeded(call) || call->answered_by == ANSWERED_BY_REFUSAL)
        return false;
    if (slice_find_nocase(call->response->body, S("error")) == NOT_FOUND)
        return true;
    AUTO_ARENA struct arena scratch = {0};
    struct rpc_messages asked = rpc_read(&scratch, call->request);
    const struct json *response = rpc_response(&scratch, call, asked);
    if (response)
        return !present(json_get(response, "error")) &&
               !json_is(json_path(response, "result.isError"), JSON_TRUE);
    return operation_of(&scratch, call->request).graphql.name.len == 0 || call_result(&scratch, call);
}

const struct json *call_result(struct arena *arena, const struct call *call)
{
    if (!call->response)
        return NULL;
    struct rpc_messages asked = rpc_read(arena, call->request);
    if (asked.count == 0) {
        const struct json *root = json_parse(arena, call->response->body, NULL);
        bool is_graphql = operation_of(arena, call->request).graphql.name.len > 0;
        return is_graphql ? present(json_first(json_get(root, "data"))) : root;
    }
    const struct json *result = json_get(rpc_response(arena, call, asked), "result");
    if (mcp_tool(arena, &asked.items[0]).len == 0)
        return result;
    const struct json *structured = json_get(result, "structuredContent");
    return structured ? structured
                      : json_parse(arena, json_text(arena, json_path(result, "content.0.text")), NULL);
}
