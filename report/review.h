/* What people, or a model, have said of changes and of prose. Part of report.h. */
#pragma once

#include "core/base/error.h"
#include "report/assessment.h"
#include "report/rate.h"
#include "report/review_file.h"

struct review;

/* A model's grades count once people have graded this many of the same cases, and agree this surely. */
enum { MIN_CASES_GRADED_BY_BOTH = 30 };
#define MIN_AGREEMENT 0.8

/* How far a model's grades can be relied on. */
struct agreement {
    struct slice model, rubric;   /* empty if there is none */
    uint64_t by_people, by_model; /* cases graded */
    struct rate agrees;           /* among those that both graded */
    double kappa;                 /* Cohen's; 0 where neither grader's answer ever varied */
    bool model_counts;            /* its grades were used */
};

/* Later files win. Lives in `arena`, but needs review_free(). */
struct review *review_load(struct arena *arena, const char *const *paths, size_t count, struct error *err);
/* These six take NULL. */
void review_free(struct review *review);
/* Fills in the mark and the grade, from the case and its causes. */
void review_apply(struct review *review, struct assessment *a);
/* Leaves out what names only a case: that was said of the candidate. */
void review_apply_to_baseline(struct review *review, struct assessment *a);
enum mark review_of_cause(const struct review *review, struct slice cause_id, struct slice *reason);
struct agreement review_agreement(const struct review *review);
/* Once every play has been seen, adds sentences: what matched nothing, has gone stale, or was not counted. */
void review_caveats(const struct review *review, struct arena *arena, slice_list *caveats);

/* A short hash of what was said in a play. As a grade's `prose`, it binds the grade to those words. */
struct slice review_prose_digest(struct arena *arena, const struct agent_case *c);
/* The same for a rubric, whatever its line endings. */
struct slice review_rubric_digest(struct arena *arena, struct slice rubric);
