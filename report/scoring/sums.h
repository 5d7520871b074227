/* Totals that stay small however much is added to them. Private to the scorecard. */
#pragma once

#include "core/base/map.h"
#include "report/scorecard.h"

/* Stands for the names that came after a list was full, and for those that are too long. */
#define OTHERS "(others)"

enum { MAX_NAME_BYTES = 1024, MAX_TALLIES = 200, MAX_CURRENCIES = 64 };

/* Copies a name that is new. */
void tally_add(struct arena *arena, tally_list *list, struct slice name, uint64_t count);
uint64_t tally_of(tally_list list, struct slice name);
void tally_sort(tally_list list);

struct currency_sum {
    struct slice currency;
    struct decimal total, largest;
    bool has_amount, overflowed;
};

typedef LIST(struct currency_sum) purse;

/* False if the amount is hidden, or the currency is one too many. */
bool purse_add(struct arena *arena, purse *sums, struct money money);
/* An amount is "?" if none was known, or if their sum has too many digits. */
money_list purse_totals(struct arena *arena, purse sums);
money_list purse_largest(struct arena *arena, purse sums);

enum { HISTOGRAM_BUCKETS = 1280 };

/* Each bucket is 2% wider than the last, from a microsecond to a day: so a percentile is within 1%. */
struct histogram {
    uint64_t count, buckets[HISTOGRAM_BUCKETS];
    double min_ms, max_ms;
};

void histogram_add(struct histogram *h, double ms);
struct spread histogram_spread(const struct histogram *h);
