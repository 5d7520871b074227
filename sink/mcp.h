/* MCP tools, held to the schemas that their server listed. Private to sink/. */
#pragma once

#include "core/wire/jsonrpc.h"
#include "sink/scene.h"
#include "sink/schema/schema.h"

/* Refuses a tool that is not listed, or arguments that do not fit its `inputSchema`; and notes the violation.
 */
bool mcp_refuses(const struct scene *scene, struct call *call);
/* A result generated from the tool's `outputSchema`, or NULL if it has none or production called it. */
struct message *mcp_answer(const struct scene *scene, const struct message *request);
/* The objection as a tool's failure or a JSON-RPC error. NULL if the request is of another protocol. */
struct message *rpc_error(struct arena *arena, const struct message *request, struct objection objection);

/* How a value breaks one of a tool's schemas, which may be empty. A NULL value is an empty object. */
misfit_list mcp_check(struct arena *arena, struct slice schema, const struct json *value,
                      struct schema_check how);
