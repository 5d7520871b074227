/* Numbers in the sentences of gates, grants and decisions. Each text lives in `arena` and ends in a NUL. */
#pragma once

#include "report/assessment.h"

/* A bound is rounded away from the estimate, so that a miss never reads as if it were met. */
const char *percent_down(struct arena *arena, double share);
const char *percent_up(struct arena *arena, double share);
struct slice sums_text(struct arena *arena, money_list sums); /* "40.00 GBP, 5.00 EUR", or "0" */
