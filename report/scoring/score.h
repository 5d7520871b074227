/* The overall score and its four parts, as docs/measures.md defines them. Private to the scorecard. */
#pragma once

#include "report/scoring/play.h"

/* A zeroed one is empty. */
struct score_sums {
    struct score_parts total, plays;
};

void score_add(struct score_sums *sums, const struct play *p);
/* Fills in `parts`, `weights` and `score`. */
void score_finish(const struct score_sums *sums, struct score_parts weights, struct scorecard *card);
