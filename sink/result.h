/* What came of a call, whatever the protocol. Private to sink/. */
#pragma once

#include "core/base/json.h"
#include "core/case/case.h"

/* JSON-RPC, MCP and GraphQL say no under status 200. */
bool call_was_accepted(const struct call *call);
/* The JSON that answered it, out of its protocol's envelope; or NULL. */
const struct json *call_result(struct arena *arena, const struct call *call);
