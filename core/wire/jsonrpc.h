/* JSON-RPC 2.0 over HTTP, and the Model Context Protocol (MCP) that is built on it. */
#pragma once

#include "core/base/json.h"
#include "core/wire/message.h"

struct rpc_message {
    const struct json *whole;
    const struct json *id; /* NULL in a notification */
    struct slice method;   /* empty in a response */
    const struct json *params;
};

struct rpc_messages {
    struct rpc_message *items;
    size_t count, capacity;
    bool is_batch;
};

/* Those of a body or an event stream. None if `m` is NULL, or if anything else is among a body's. */
struct rpc_messages rpc_read(struct arena *arena, const struct message *m);
/* The response that bears `id`, or NULL. */
const struct json *rpc_response_to(struct rpc_messages responses, const struct json *id);

/* The tool that an MCP message calls, or empty. */
struct slice mcp_tool(struct arena *arena, const struct rpc_message *message);
/* Whether a message only opens or keeps up an MCP session. */
bool mcp_is_upkeep(const struct rpc_message *message);
/* Whether it asks for a list, a resource or a prompt. */
bool mcp_is_lookup(const struct rpc_message *message);
/* The GET on which a client listens to its server, and the DELETE that ends its session. */
bool mcp_opens_stream(const struct message *request);
bool mcp_ends_session(const struct message *request);
/* Whether a request is one of those two, or holds nothing but upkeep. */
bool mcp_request_is_upkeep(const struct message *request);
