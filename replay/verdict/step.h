/* A case's calls of one kind as a flat list, to be paired with the other side's. Private to replay/verdict/.
 */
#pragma once

#include "core/case/compare.h"

struct step {
    const struct call *call;
    size_t turn;     /* counted from 1 among the turns that have a request */
    size_t position; /* among all the calls of the case */
    struct step *partner;
    struct slice key; /* of an action: its idempotency key */
    bool after_live;  /* a live model had answered by then, or answered this call */
    bool accepted;    /* of an action: whether any attempt at it was */
    bool arrived;     /* of an action: whether any attempt at it got past the faults */
};

typedef LIST(struct step) step_list;

/* From the first `turns` turns. */
step_list steps_of(struct arena *arena, const struct agent_case *c, enum call_kind kind, size_t turns);
step_list all_steps(struct arena *arena, const struct agent_case *c);
/* Pairs requests that mean the same, those of one turn first. */
void pair_equal_steps(const struct comparison *sides, step_list recorded, step_list made,
                      enum compared_parts parts);
struct difference *add_difference(struct arena *arena, difference_list *list, enum difference_kind kind,
                                  size_t turn, const struct message *request);
/* The same for a call, which goes by its tool's name if it has one. */
struct difference *add_step_difference(struct arena *arena, difference_list *list, enum difference_kind kind,
                                       const struct step *step);

/* Notes in the verdict the fields in which a step differs from its partner, and which the user ignores. */
void note_ignored(const struct comparison *sides, const struct step *step, enum compared_parts parts);

struct setback;

/*
 * Lists the differences in actions and, in the verdict, their rewordings. It returns the position among the
 * candidate's calls at which the first that no fault excuses shows, or SIZE_MAX.
 */
size_t compare_actions(const struct comparison *sides, const struct setback *setback, size_t turns,
                       difference_list *differences);
