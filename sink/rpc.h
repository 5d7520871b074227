/* Answers in JSON-RPC and MCP, whose clients take only those that bear their own ids. Private to sink/. */
#pragma once

#include "core/case/case.h"

/* Gives `answer`, which `recorded` got, the ids and progress tokens of `request`. Other protocols stay. */
void rpc_echo_ids(struct arena *arena, struct message *answer, const struct message *recorded,
                  const struct message *request);

/*
 * An answer with `known_result` if that is not empty, else with the results that `similar` got if that is not
 * NULL, else with made-up ones. NULL if the request is of another protocol.
 */
struct message *rpc_answer(struct arena *arena, const struct message *request, struct slice known_result,
                           const struct call *similar);
