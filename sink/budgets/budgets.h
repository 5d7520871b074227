/* Limits on what one case may do. They travel as text: "calls=20,value=500 GBP,time=60s". */
#pragma once

#include "core/base/settings.h"
#include "core/case/case.h"

#define BUDGET_VIOLATION "budget"
#define NO_LIMIT UINT64_MAX

struct budgets {
    uint64_t calls, records, tokens, time_ns; /* or NO_LIMIT */
    struct slice cost;                        /* a decimal, or empty */
    LIST(struct money) value; /* one without a currency holds for each that has none of its own */
};

/* Of two items for one budget the later holds. Empty text sets no limit. */
MUST_CHECK bool budgets_parse(struct arena *arena, struct slice text, struct budgets *budgets,
                              struct error *err);
MUST_CHECK bool budgets_check(struct slice text, struct error *err);
/* `node` is a map, such text, or a null. Leaves `text` alone if `node` is NULL. */
MUST_CHECK bool budgets_from_yaml(const struct settings *s, const struct yaml *node, struct slice *text,
                                  struct error *err);
/* Those of `base` with those of `over` laid on them, each once. Both have been checked, and may be empty. */
struct slice budgets_merge(struct arena *arena, struct slice base, struct slice over);

/* Of a million tokens, at a model's host; or at any, if `host` is NULL. */
struct price {
    const char *host;
    double input, output;
};

struct prices {
    LIST(struct price) list;
};
