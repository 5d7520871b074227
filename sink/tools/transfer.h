/* What a call asks the books to do. Private to sink/tools/. */
#pragma once

#include "sink/scene.h"
#include "sink/tools/payments.h"

struct transfer {
    const struct tool *tool; /* NULL if the call moves no money */
    struct slice from, to, currency;
    struct decimal amount;
    bool has_amount;
    bool is_reversal;
    struct payment *original;   /* that it reverses, or NULL */
    struct objection objection; /* its status is 0 if the request itself is sound */
};

/*
 * Its text lives in `arena`. `result` is NULL until the call is answered by someone who knows better than
 * the request; then it supplies what the request leaves out.
 */
struct transfer transfer_of(struct arena *arena, const struct world *world, const struct payments *payments,
                            const struct call *call, const struct json *result);
/* Its amount and currency as its host would write them, where the request does not. */
const struct json *implied_fields(struct arena *arena, const struct transfer *t,
                                  const struct message *request);
/* NULL unless the configuration has it. */
const struct account *account_named(const struct world *world, struct slice name);
