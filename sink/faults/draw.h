/* Which faults fall on a call: a hash of seed, case, the call's name and its occurrence. Private to sink/. */
#pragma once

#include "sink/faults/rules.h"
#include "sink/lookup.h"

struct lottery {
    struct agent_case *candidate;
    fault_rules rules;
    struct lookup occurrences; /* by name */
    LIST(char) met;
};

struct ticket {
    uint64_t hash; /* of the name and the occurrence */
    struct slice tool, host;
    bool is_model;
};

/* Each call or webhook takes one ticket, whether or not anything befalls it. */
struct ticket ticket_for_call(struct lottery *lottery, const struct call *call);
struct ticket ticket_for_webhook(struct lottery *lottery, const struct message *request);
/* The rule by which that kind falls on the ticket, or NULL. */
const struct fault_rule *ticket_draws(const struct lottery *lottery, const struct ticket *ticket,
                                      enum fault_kind kind);
/* Adds it to the faults that the case met. */
void ticket_redeem(struct lottery *lottery, const struct ticket *ticket, const struct fault_rule *rule);
