/* What a report makes of one play of a case. Part of report.h. */
#pragma once

#include "core/case/blast.h"

typedef LIST(struct money) money_list; /* one sum for each currency */

/* A person's view of a change. */
enum mark { MARK_NONE, MARK_BETTER, MARK_ACCEPTABLE, MARK_WORSE };

/* Ends in NULL. */
extern const char *const mark_names[];

/* One reason why a play is not plainly the same as production's. */
struct cause {
    struct slice id;      /* a short hash, the same in every run, by which a review names it */
    struct slice kind;    /* "changed", "missing", "extra", "duplicate", "violation", "error", "inconclusive",
                             "reworded", "unmet" */
    struct slice tool;    /* or the operation, or the method and path without ids; may be empty */
    slice_list fields;    /* that differ, without indexes */
    struct slice title;   /* "refund: amount changed" */
    struct slice example; /* "amount: 40 → 400" */
    money_list at_risk;   /* empty if none is known, which is not zero */
    uint64_t unvalued;    /* its actions that have no known value, and so are not in `at_risk` */
};

typedef LIST(struct cause) cause_list;

enum grading { UNGRADED, GRADED_BY_PERSON, GRADED_BY_MODEL };

/* It lives only as long as the call that it is given to. */
struct assessment {
    const struct agent_case *c; /* has a verdict */
    size_t run;                 /* an index into the scorecard's */
    struct blast blast;
    cause_list causes;
    money_list at_risk; /* in actions that should not have been made as they were, each counted once */
    uint64_t unvalued;  /* such actions that have no known value */
    bool has_more;      /* actions differ in ways that no cause names, so marks on causes cannot clear it */
    enum mark mark;
    struct slice mark_reason;
    enum grading grading;
    double grade; /* of its prose, from 0 to 1 */
    bool grade_passes;
    bool trusted; /* passed or marked as no worse, with no violation; if reworded, only once graded */
};

/* The name under which reports count a call: its tool, its operation, or its method and path without ids. */
struct slice report_name(struct arena *arena, const struct call *call);
/* Fills in `causes`, each once for a tool, `at_risk`, `unvalued` and `has_more`. */
void assess_causes(struct arena *arena, struct assessment *a);
