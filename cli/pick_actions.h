/* What a case did, in the words of a scenario's `expect`. */
#pragma once

#include "core/base/buffer.h"
#include "core/case/case.h"
#include "sink/sink.h"

/* Whether it is an action that counts: a write that was not turned away. */
bool call_is_pickable(const struct call *call);
/* Whether what it asks for can be checked by name. */
bool action_has_fields(const struct message *request);
/* Its tool, its operation, or else its method, host and path with a star for each id. */
struct slice action_name(struct arena *arena, const struct call *call);

/*
 * Appends `expect:` with the actions of `c`, in order, and no others. Values that the agent made up on the
 * spot are left out, and so are its credentials. `world` may be NULL.
 */
void write_actions_as_expected(struct buffer *yaml, const struct agent_case *c, const struct world *world);
/* The value of that `expect`, as JSON. */
struct slice actions_as_expected(struct arena *arena, const struct agent_case *c, const struct world *world);
