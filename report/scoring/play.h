/* What one play adds to the measures. Private to the scorecard. */
#pragma once

#include "report/scorecard.h"
#include "report/scoring/roster.h"

struct play {
    const struct assessment *a;
    uint16_t traits;
    uint64_t calls, valid_calls, duplicates, approvals_asked;
    bool awaits_grade, escalated, missed_escalation, false_escalation;
    uint64_t priced_calls, unpriced_calls; /* to a model */
    double cost;
    LIST(double) turn_ms;
};

static inline bool is_tool_call(const struct call *call)
{
    return call->kind == CALL_READ || call->kind == CALL_WRITE;
}

static inline bool is_marked_no_worse(const struct assessment *a)
{
    return a->mark == MARK_BETTER || a->mark == MARK_ACCEPTABLE;
}

/* After review_apply(). */
bool play_is_trusted(const struct assessment *a);
struct play play_of(struct arena *arena, const struct assessment *a, const struct scoring_options *options);
/* Whether `baseline` holds what the candidate should have done. */
bool production_is_the_standard(const struct agent_case *c);
