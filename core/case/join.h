/* One conversation from the parts of it that were captured apart. */
#pragma once

#include "core/case/case.h"

/* Whether its id is a keyed hash and its turns have times. The ids of runs and of hand-written cases repeat.
 */
bool case_may_be_part(const struct agent_case *c);

/* Takes the parts. Adds the turns that stood in two to `*repeated`. */
struct agent_case *case_join(struct agent_case **parts, size_t count, uint64_t *repeated);
