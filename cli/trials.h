/* --seed, --faults and --budget: the conditions under which cases are played. */
#pragma once

#include "cli/command.h"

struct trial_args {
    const char *seed, *faults, *budgets;
};

/* Fills a `struct trial_args`. */
extern const struct option_def trial_options[];

struct trials {
    bool has_seeds;
    uint64_t first_seed, last_seed;
    struct slice faults, budgets; /* of the flags; with a NULL `ptr` if there was none */
    struct slice configured_faults, configured_budgets;
};

MUST_CHECK bool trials_read(struct trials *t, const struct invocation *call, const struct trial_args *args,
                            struct error *err);
/* 1 unless it is a sweep. */
uint64_t trials_seed_count(const struct trials *t);
/* Settles the case's faults and budgets: the flags', else its own, else the configuration's. */
void trials_apply(const struct trials *t, struct agent_case *c);
/* Those of a case whose own are `own`. */
struct slice trials_budgets(const struct trials *t, struct arena *arena, struct slice own);
