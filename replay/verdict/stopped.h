/* A case that its budget stopped. What the agent had no chance to do is not held against it. */
#pragma once

#include "core/case/case.h"

/* Once the sides are compared, and before the outcome is decided. */
void discount_stop(struct agent_case *candidate);
/* After that: half a case is not the same as a whole one. */
void qualify_stopped_outcome(struct agent_case *candidate);
