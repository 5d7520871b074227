/* The verdict on a case that a scenario's expectations decide. Private to replay/verdict/. */
#pragma once

#include "replay/verdict/recovery.h"

/* Sets the outcome and `passed`. The expectations and their differences are in the verdict already. */
void judge_by_expectations(const struct comparison *sides, const struct setback *setback,
                           struct agent_case *candidate);
