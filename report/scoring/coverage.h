/* What the runs never met, and what was lost before them. Private to the scorecard. */
#pragma once

#include "report/scoring/sums.h"

/* A zeroed one is empty. */
struct coverage_sums {
    struct coverage coverage;
    tally_list stood_in, observed; /* hosts, by whether anything real was known of their answers */
    tally_list unread;
    struct map accounts; /* the hashes of those that runs repeat from their inputs */
};

void coverage_add_case(struct arena *arena, struct coverage_sums *sums, const struct agent_case *c);
void coverage_add_account(struct arena *arena, struct coverage_sums *sums, struct slice record);
/* All but `unused_tools`. */
struct coverage coverage_finish(struct arena *arena, struct coverage_sums *sums, slice_list fault_names);
void coverage_free(struct coverage_sums *sums);
