/* Differences grouped by cause, and two candidates compared. Part of report.h. */
#pragma once

#include "report/assessment.h"
#include "report/rate.h"

struct change {
    struct cause cause; /* its `at_risk` is the total, and its `example` is from the first of `examples` */
    uint64_t cases, plays;
    slice_list examples; /* the ids of the first few cases */
    enum mark mark;
    struct slice mark_reason;
    uint64_t baseline_cases; /* in which the baseline shows the same cause */
};

typedef LIST(struct change) change_list; /* the gravest first */

/* The candidate against --baseline, on the cases that both played. */
struct comparison_of_runs {
    uint64_t shared, only_candidate, only_baseline;
    uint64_t fixed, broken;
    slice_list fixed_examples, broken_examples;
    double p_value;
    bool is_beyond_chance;
    struct rate candidate_trusted, baseline_trusted;
    struct rate baseline_noise; /* cases in which the baseline departs from the recording, or from itself */
};
