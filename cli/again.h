/* The one command that plays a failed case again. */
#pragma once

#include "cli/replaying.h"

/*
 * For a POSIX shell, in the case's arena. What may be secret is read from a variable. With `to_store`, paths
 * are redacted too. Empty if neither the inputs nor the run can be read again.
 */
struct slice again_command(const struct replaying *r, struct agent_case *played, bool to_store);
