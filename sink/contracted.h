/* Calls to a host that has a contract. Each gives false or NULL for any other. Private to sink/. */
#pragma once

#include "sink/scene.h"

/* Answers a call that breaks the contract with a 4xx that names the field, and notes the violation. */
bool contract_refuses(const struct scene *scene, struct call *call);
/* The operation's successful answer: an example, or else generated. NULL if none that fits was found. */
struct message *contract_answer(const struct scene *scene, const struct message *request);
/* The objection in the shape that the contract gives errors. NULL if it has none. */
struct message *contract_error(const struct scene *scene, const struct message *request,
                               struct objection objection);
