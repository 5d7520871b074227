/* What people, or a model, have said of changes and of prose. Part of report.h. */
#pragma once

#include "core/base/error.h"
#include "report/assessment.h"
#include "report/rate.h"

struct review;

/* How far a model's grades can be relied on. */
struct agreement {
    struct slice model, rubric;   /* empty if there is none */
    uint64_t by_people, by_model; /* cases graded */
    struct rate agrees;           /* among those that both graded */
    double kappa;
    bool model_counts; /* its grades were used */
};

/* Later files win. Lives in `arena`, but needs review_free(). */
struct review *review_load(struct arena *arena, const char *const *paths, size_t count, struct error *err);
/* These four take NULL. */
void review_free(struct review *review);
/* Fills in the mark and the grade, from the case and its causes. */
void review_apply(struct review *review, struct assessment *a);
enum mark review_of_cause(const struct review *review, struct slice cause_id, struct slice *reason);
struct agreement review_agreement(const struct review *review);
