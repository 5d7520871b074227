/* How one difference reads as causes: their titles, examples and ids. */
#pragma once

#include "report/assessment.h"

enum role { ACTION, REWORDED_ACTION, REPLY };

/* At least one, with no value at risk yet. */
cause_list causes_of(struct arena *arena, const struct agent_case *c, const struct difference *d,
                     enum role role);
/*
 * Makes the id from its kind, its title and `scope`, then shortens its texts. Reviews hold ids, so whoever
 * rewords a title makes people mark those changes again.
 */
void cause_identify(struct arena *arena, struct cause *cause, struct slice scope);
/* "amount: 40 → 400" */
struct slice field_example(struct arena *arena, const struct field_change *f);
