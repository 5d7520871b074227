/* Model requests, once the candidate may rightly have acted otherwise than production. Private to
 * replay/verdict/. */
#pragma once

#include "core/case/compare.h"

/*
 * Why the model's replies test nothing, or empty. A history that differs only in what followed from the
 * candidate's own actions, or from a fault, adds a warning to the verdict instead.
 */
struct slice untested_prompt(const struct comparison *sides);
