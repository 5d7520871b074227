/* Calls that bring a person in. */
#pragma once

#include "core/case/case.h"

/* Its tool's `role`; or else what the name of the tool, the operation or the path plainly says. */
enum duty call_duty(const struct call *call);
/* Whether the agent handed over to a person, and was not turned away. */
bool turns_escalate(turn_list turns);
