/* What faults did over a whole run, and which seeds failed which cases. Its size is fixed. */
#pragma once

#include "sink/faults/faults.h"

#include <stdio.h>

enum { SWEEP_NAMED_SEEDS = 20, SWEEP_NAMED_CASES = 5 };

struct failing_seed {
    uint64_t seed, cases;
    struct slice ids[SWEEP_NAMED_CASES];
    uint64_t last_id_hash;
};

struct sweep {
    uint64_t faults[FAULT_KINDS], recoveries[RECOVERY_UNSAFE + 1];
    struct failing_seed lowest[SWEEP_NAMED_SEEDS]; /* in rising order */
    size_t named;
    bool has_more, was_faulty;
};

void sweep_count(struct sweep *s, struct arena *arena, const struct agent_case *played);
void sweep_print(FILE *to, const struct sweep *s, bool by_seed);
