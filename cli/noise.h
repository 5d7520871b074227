/* What `ignore:` hid in a run, and what else it might. */
#pragma once

#include "sink/ignore/ignore.h"

#include <stdio.h>

/* One field of one kind of request, over all cases. */
struct noisy_field {
    enum ignore_place place;
    struct slice tool; /* as a rule would name it; empty for a reply */
    struct slice path; /* with a star for each index */
    struct field_change example;
    uint64_t count;
};

typedef LIST(struct noisy_field) noisy_field_list;

/* Starts zeroed. */
struct noise {
    noisy_field_list hidden, differing;
    uint64_t hidden_count, cases_with_hidden;
};

/* Warns on standard error of each rule that hides a tool's `value`. */
void noise_check_rules(const struct world *world);
/* `c` has a verdict. */
void noise_count(struct noise *noise, struct arena *arena, const struct agent_case *c, bool for_proposal);
/* One line, or nothing if nothing was hidden. */
void noise_print_hidden(FILE *to, const struct noise *noise);
/* An `ignore:` section to paste, with all else in comments. */
void noise_print_proposal(FILE *to, const struct noise *noise, const struct world *world);
