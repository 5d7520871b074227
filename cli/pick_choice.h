/* Which cases are picked, and the draft of each. Nothing here writes. */
#pragma once

#include "cli/case_filter.h"
#include "cli/config.h"
#include "cli/pick_folder.h"
#include "cli/pick_wishes.h"

struct pick_args {
    struct config_args config;
    struct filter_args filter;
    word_list ids, expected, forbidden, labels;
    const char *folder, *reason, *name, *category, *market, *seed;
    bool distinct, force;
};

/* The caller fills the first group of fields, and zeroes the others. */
struct choice {
    struct arena *arena;
    const struct pick_args *args;
    const struct world *world;
    struct case_filter filter;
    struct wishes wishes;
    uint64_t seed; /* if `args` has one */

    draft_list drafts;
    uint64_t read, covered, unfit; /* cases: in all; like one in the folder; left out by --distinct */
};

/* `path` is a fixture, a run or a folder of them. */
MUST_CHECK bool choice_make(struct choice *choice, const char *path, struct error *err);
