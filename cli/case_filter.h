/* The filters that ls and show share. */
#pragma once

#include "cli/command.h"
#include "core/case/case.h"

struct filter_args {
    word_list texts, tools, statuses, outcomes;
    const char *since, *until;
};

/* Fills a `struct filter_args`. */
extern const struct option_def filter_options[];

struct case_filter {
    slice_list texts, tools, statuses, outcomes;
    int64_t since_ns, until_ns; /* the first moment kept, and the first that is not */
    uint64_t undated, unjudged; /* cases left out because they lack what a filter asks about */
};

/* Times such as "2h" count back from `now_ns`. */
MUST_CHECK bool filter_prepare(struct case_filter *filter, struct arena *arena,
                               const struct filter_args *args, int64_t now_ns, struct error *err);
bool filter_accepts(struct case_filter *filter, const struct agent_case *c);
