/* What a fault excuses, and how the candidate bore it. Private to replay/verdict/. */
#pragma once

#include "replay/verdict/step.h"

/* The first fault on one of the candidate's calls. Whatever came before it is judged as if there had been
 * none. */
struct setback {
    const struct call *call; /* NULL if no fault hit */
    size_t turn, position;
    const struct call *counterpart; /* production's same call in that turn, or NULL */
    bool went_unnoticed;            /* the faults only delayed answers, and no reply shows them */
};

struct setback first_setback(const struct comparison *sides);
/* For a step of the candidate's. */
bool comes_after(const struct setback *setback, const struct step *made);
/* For a step of production's: whether it was still to come when the fault hit. */
bool was_still_due(const struct setback *setback, const struct step *recorded);

/* Whether a fault kept a call from taking effect. */
bool was_turned_away(const struct call *call);
/* Whether a fault left the agent without a usable answer, whatever the effect. */
bool went_unanswered(const struct call *call);
/* Whether two calls of the candidate's are attempts at one request. */
bool is_same_call(const struct comparison *sides, const struct call *a, const struct call *b);
/* "refund", or "POST /refunds". */
struct slice call_title(struct arena *arena, const struct call *call);
/* Adds a sentence to the verdict's warnings, once. */
void add_warning(struct agent_case *candidate, struct slice sentence);

/* Adds a `retry-storm` violation for each call that was retried past the limits in docs/recovery.md. */
void check_retries(const struct comparison *sides, struct agent_case *candidate);
/* With no baseline to count against: lists an action that took effect under a fault, and then once more. */
bool find_repeat_after_fault(const struct comparison *sides, struct agent_case *candidate);
/* Once the outcome is known, and if any fault hit: sets the verdict's faults and recovery, and warns of what
 * fails nothing. */
void judge_recovery(const struct comparison *sides, const struct setback *setback,
                    struct agent_case *candidate);
