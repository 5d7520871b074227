/* Whether the evidence is enough for a stage, and what the agent may then do. Part of report.h. */
#pragma once

#include "report/scorecard.h"

enum stage { STAGE_OFFLINE, STAGE_SHADOW, STAGE_DRAFT, STAGE_LIMITED, STAGE_AUTONOMOUS, STAGE_COUNT };

/* Ends in NULL. */
extern const char *const stage_names[];

struct criterion {
    enum stage stage;    /* that asks for it: this one, or one before */
    struct slice name;   /* its key in `gates:` */
    struct slice wanted; /* "trusted rate at least 90%, by its lower bound" */
    struct slice found;  /* "87.1% (96 of 100 cases)" */
    struct slice remedy; /* for a miss: "41 more clean cases would do" */
    bool met;
};

struct gate_result {
    enum stage stage;
    bool passed;
    LIST(struct criterion) criteria;
};

/* In plain words, for the top of a report. */
struct decision {
    enum { DECISION_YES, DECISION_NO, DECISION_UNSURE } answer;
    struct slice headline; /* "Not ready for the limited stage" */
    slice_list reasons;    /* a few sentences, the gravest first */
};

/* `gate` is NULL if none was asked for. */
struct decision decide(struct arena *arena, const struct scorecard *card, const struct gate_result *gate);
