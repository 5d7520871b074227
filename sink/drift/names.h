/* Names that traffic chose may be values: an id in a path, an address as a key. These take them out. */
#pragma once

#include "core/case/case.h"
#include "sink/contract/contract.h"

bool holds_surrogate(const struct agent_case *c, struct slice text);
/* "GET /orders/{id}/notes/{id}", of a request that the contract does not document. */
struct slice name_of_operation(struct arena *arena, const struct agent_case *c,
                               const struct contract *contract, const struct message *request);
/* "totals.*" of "totals.cus_4471". */
struct slice name_of_field(struct arena *arena, struct slice field);
