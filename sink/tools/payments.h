/* The things in one case that a refund may name. Private to sink/tools/. */
#pragma once

#include "sink/lookup.h"
#include "sink/tools/amount.h"

struct payment {
    const struct message *request; /* whose answer told of it */
    const struct tool *tool;       /* if a tool moved money for it; else it has only its currency */
    bool was_made_here;            /* by a write of this case */
    struct slice currency, from, to;
    struct decimal paid, returned;
    size_t posting;           /* its last, by index in the ledger */
    struct payment *reverses; /* if it is itself a refund of one that is known */
    bool is_reversal;
};

/* Starts zeroed. */
struct payments {
    struct lookup by_id;
};

/* Files a copy under each id in `result`. One that a tool paid before under the same id grows instead. */
void payments_add(struct payments *payments, struct arena *arena, const struct json *result,
                  const struct payment *payment);
/* The one that a call of `tool` names, in its path or its arguments; or NULL. */
struct payment *payment_named(const struct payments *payments, const struct tool *tool,
                              const struct message *request, const struct request_fields *fields);
