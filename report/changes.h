/* Differences grouped by cause, and two candidates compared. Part of report.h. */
#pragma once

#include "report/assessment.h"
#include "report/rate.h"
#include "report/review.h"

struct change {
    struct cause cause; /* its `at_risk` is the total, and its `example` is from the first of `examples` */
    uint64_t cases, plays;
    slice_list examples; /* the ids of the first few cases */
    size_t example_run;  /* that holds the first of them */
    enum mark mark;
    struct slice mark_reason;
    uint64_t baseline_cases;  /* of those, the ones in which the baseline shows the same cause */
    uint64_t baseline_total;  /* all the cases in which the baseline shows it */
    uint64_t plays_with_more; /* see `has_more` in an assessment */
    uint64_t failed_plays;    /* the other plays passed, as a rewording does */
};

typedef LIST(struct change) change_list; /* the gravest first */

/* The candidate against --baseline, on the cases that both played. */
struct comparison_of_runs {
    uint64_t shared, only_candidate, only_baseline;
    uint64_t fixed, broken; /* cases trusted in more, or in fewer, of equally many plays */
    uint64_t
        uneven; /* shared cases that one side played more often: its further plays are in neither count */
    slice_list fixed_examples, broken_examples;
    double p_value;
    bool is_beyond_chance;
    struct rate candidate_trusted, baseline_trusted;
    struct rate baseline_noise; /* cases in which the baseline departs from the recording, or from itself */
    struct rate baseline_unsteady; /* of the cases that it played twice or more: those whose plays differ */
};

/* Further causes are counted together, in one change of each kind. */
enum { MAX_CHANGES_LISTED = 1000 };

/* Gathers plays into changes. It keeps a few words for each cause of each case, and no case. */
struct grouping;

struct grouping *grouping_new(void);
/* Takes NULL. */
void grouping_free(struct grouping *g);
/* A play of either side, after assess_causes(). The baseline's come first, and make no change. */
void grouping_add(struct grouping *g, const struct assessment *a, bool is_baseline);
/* Once. `review` may be NULL. Valid until grouping_free(). */
change_list grouping_finish(struct grouping *g, const struct review *review);

/* Pairs the cases of the candidate and the baseline. It keeps a few words for each distinct case. */
struct pairing;

struct pairing *pairing_new(void);
/* Takes NULL. */
void pairing_free(struct pairing *p);
/* A play of either side, once `trusted` is set. The baseline's come first. Without any, it keeps nothing. */
void pairing_add(struct pairing *p, const struct assessment *a, bool is_baseline);
/* Once. NULL if the baseline had no play. Valid until pairing_free(). */
const struct comparison_of_runs *pairing_finish(struct pairing *p);
