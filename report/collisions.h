/* Actions that were different in production, and that one wrong value has made equal. */
#pragma once

#include "core/case/case.h"

/*
 * An agent that cancels order 9 in place of both 7 and 8 is judged to have changed one action, duplicated it
 * and missed another. Returns the verdict's differences, with each such duplicate and missing action as the
 * one changed action that they are.
 */
difference_list without_collisions(struct arena *arena, const struct agent_case *c);
