/* MCP tools, held to the schemas that their server listed. Private to sink/. */
#pragma once

#include "sink/scene.h"

/* Refuses arguments that do not fit the tool's `inputSchema`, and notes the violation. */
bool mcp_refuses(const struct scene *scene, struct call *call);
/* A result generated from the tool's `outputSchema`, or NULL if it has none. */
struct message *mcp_answer(const struct scene *scene, const struct message *request);
/* The objection as a tool's failure or a JSON-RPC error. NULL if the request is of another protocol. */
struct message *rpc_error(struct arena *arena, const struct message *request, struct objection objection);
