/* Says what the candidate would have done differently. It reads two cases and nothing else. */
#pragma once

#include "core/case/case.h"

/*
 * Fills in `candidate->verdict`. The driver has put there what only it can know: violations and, if the
 * agent crashed or hung, the outcome `error` with its reason. Turns that were not played are absent from
 * the candidate. Both cases are redacted alike, or both raw.
 */
void judge_case(const struct agent_case *recorded, struct agent_case *candidate);

/* Whether the candidate failed a turn that production served. */
bool turn_failed(const struct message *recorded_response, const struct message *candidate_response);
/* Why a turn cannot be sent to the candidate, or NULL if it can. */
const char *turn_obstacle(const struct turn *recorded);
