/* Turns a case of a run back into what it was played from, so that it can be played again exactly. */
#pragma once

#include "core/case/case.h"

/* Whether it was played under faults or a scenario: then its own turns are no standard to hold an agent to.
 */
bool case_was_on_trial(const struct agent_case *c);
/*
 * Its baseline takes the place of its turns, but for what would not come again: the replies of a live model
 * and the words of a simulated user. Its verdict and effects go. A case without a baseline is left alone.
 */
void case_rewind(struct agent_case *c);
/* Marks the replies that a live model once gave as live again, or undoes that: they are judged as they were.
 */
void mark_replies_once_live(const struct agent_case *rewound, struct agent_case *candidate, bool live);
