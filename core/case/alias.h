/* Ids that production and the candidate each issued for the same thing, such as their conversation. */
#pragma once

#include "core/case/case.h"

struct alias {
    struct slice field; /* under which the id first stood */
    struct slice recorded, candidate;
};

typedef LIST(struct alias) alias_list;

/* What stands for `recorded` on the candidate's side, or NULL. */
const struct alias *alias_find(const alias_list *aliases, struct slice recorded);
/* Copies the texts. The first alias of an id holds. */
void alias_add(struct arena *arena, alias_list *aliases, struct alias alias);

/*
 * `text`, which stands under `field`, with the candidate's ids in place of production's. A short id such as
 * "7" could be anything, so it is replaced only where it is the whole value of its own field.
 */
struct slice alias_apply(struct arena *arena, const alias_list *aliases, struct slice field,
                         struct slice text);
/* The same for a whole message. The result has lists of its own, and borrows unchanged text from `m`. */
struct message *alias_apply_to_message(struct arena *arena, const alias_list *aliases,
                                       const struct message *m);

/* Learns the ids that the agent issued, from the two responses to a turn of the `recorded` case. */
void alias_learn_from_turn(struct arena *arena, alias_list *aliases, const struct agent_case *recorded,
                           const struct turn *turn, const struct message *candidate_response);

/* Learns the ids that a server gave to what one action created, in production and for the candidate. */
void alias_learn_from_action(struct arena *arena, alias_list *aliases, const struct agent_case *recorded,
                             const struct call *action, const struct call *made);

/* Whether `value` stands in anything that reached the agent of `c` before it sent `sent`. */
bool case_had_received(const struct agent_case *c, const struct message *sent, struct slice value);
