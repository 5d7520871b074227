/* Model requests, once the candidate may rightly have acted otherwise than production. Private to
 * replay/verdict/. */
#pragma once

#include "replay/verdict/step.h"

/*
 * Why the model's replies test nothing, or empty. A history that differs only in what followed from the
 * candidate's own actions, or from a fault, adds a warning to the verdict instead.
 */
struct slice untested_prompt(const struct comparison *sides);
/* Whether production, too, asked this model with these instructions, tools and settings. */
bool has_recorded_setup(const struct comparison *sides, step_list recorded, const struct step *step);
