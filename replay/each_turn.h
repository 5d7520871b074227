/* Joins the plays of --each-turn, one for each turn, into one case. Private to replay/. */
#pragma once

#include "core/case/case.h"

/*
 * `play` is judged, and only its last turn had the live model. Adds that turn, and what the verdict says of
 * it, to `joined`, which may be NULL at first. Takes `play`, and returns the joined case.
 */
struct agent_case *join_last_turn(struct agent_case *joined, struct agent_case *play);
