/* Value at risk: the actions behind a play's differences and violations, and what they were worth. */
#pragma once

#include "report/assessment.h"

/* Adds exactly, to the sum in the same currency. One that is past all bounds is "?". Copies what it keeps. */
void stakes_add_money(struct arena *arena, money_list *sums, struct money more);

/* The actions that have been counted in one sum. A zeroed list has none. */
typedef LIST(const struct call *) call_list;

/*
 * The action that a difference describes: production's if it is missing, else the candidate's. It is none of
 * `taken`, to which it is added. NULL if the run does not hold it.
 */
const struct call *stakes_find_action(struct arena *arena, const struct agent_case *c,
                                      const struct difference *d, call_list *taken);
/* The candidate's actions that a violation is about. */
call_list stakes_find_violators(struct arena *arena, const struct agent_case *c, const struct violation *v);
/* Adds an action to `sums`, or else to `unvalued`, unless `counted` has it. `action` may be NULL. */
void stakes_count(struct arena *arena, call_list *counted, const struct call *action, money_list *sums,
                  uint64_t *unvalued);
