#include "report/scoring/sums.h"

#include <math.h>
#include <stdlib.h>

#define SHORTEST_MS 0.001
#define BUCKET_RATIO 1.02

static struct tally *find_tally(tally_list list, struct slice name)
{
    EACH (tally, list)
        if (slice_equal(tally->name, name))
            return tally;
    return NULL;
}

void tally_add(struct arena *arena, tally_list *list, struct slice name, uint64_t count)
{
    struct tally *tally = find_tally(*list, name);
    if (!tally && (list->count >= MAX_TALLIES || name.len > MAX_NAME_BYTES)) {
        name = S(OTHERS);
        tally = find_tally(*list, name);
    }
    if (!tally) {
        tally = list_push(arena, list);
        tally->name = arena_copy(arena, name);
    }
    if (__builtin_add_overflow(tally->count, count, &tally->count))
        tally->count = UINT64_MAX;
}

uint64_t tally_of(tally_list list, struct slice name)
{
    const struct tally *tally = find_tally(list, name);
    return tally ? tally->count : 0;
}

static int largest_first(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    return a->count == b->count ? slice_compare(a->name, b->name) : a->count < b->count ? 1 : -1;
}

void tally_sort(tally_list list)
{
    if (list.count)
        qsort(list.items, list.count, sizeof(*list.items), largest_first);
}

static struct currency_sum *sum_for(struct arena *arena, purse *sums, struct slice currency)
{
    EACH (sum, *sums)
        if (slice_equal(sum->currency, currency))
            return sum;
    if (sums->count == MAX_CURRENCIES || currency.len > MAX_NAME_BYTES)
        return NULL;
    struct currency_sum *sum = list_push(arena, sums);
    sum->currency = arena_copy(arena, currency);
    return sum;
}

bool purse_add(struct arena *arena, purse *sums, struct money money)
{
    struct currency_sum *sum = sum_for(arena, sums, money.currency);
    struct decimal amount;
    if (!sum || !decimal_parse(money.amount, &amount))
        return false;
    sum->has_amount = true;
    sum->overflowed |= !decimal_add(&sum->total, amount);
    if (decimal_compare(amount, sum->largest) > 0)
        sum->largest = amount;
    return true;
}

static struct money money_if(struct arena *arena, bool is_known, struct decimal amount, struct slice currency)
{
    return is_known ? money_of(arena, amount, currency) : (struct money){S("?"), currency};
}

money_list purse_totals(struct arena *arena, purse sums)
{
    money_list list = {0};
    EACH (sum, sums)
        *list_push(arena, &list) =
            money_if(arena, sum->has_amount && !sum->overflowed, sum->total, sum->currency);
    return list;
}

money_list purse_largest(struct arena *arena, purse sums)
{
    money_list list = {0};
    EACH (sum, sums)
        *list_push(arena, &list) = money_if(arena, sum->has_amount, sum->largest, sum->currency);
    return list;
}

void histogram_add(struct histogram *h, double ms)
{
    double bucket = log(fmax(ms, SHORTEST_MS) / SHORTEST_MS) / log(BUCKET_RATIO);
    h->buckets[(size_t)fmin(bucket, HISTOGRAM_BUCKETS - 1)]++;
    h->min_ms = h->count++ ? fmin(h->min_ms, ms) : ms;
    h->max_ms = fmax(h->max_ms, ms);
}

/* By nearest rank. */
static double percentile(const struct histogram *h, uint64_t percent)
{
    uint64_t rank = (h->count * percent + 99) / 100, seen = 0;
    for (int i = 0; rank < h->count && i < HISTOGRAM_BUCKETS - 1; i++) {
        seen += h->buckets[i];
        if (seen >= rank)
            return fmin(fmax(SHORTEST_MS * pow(BUCKET_RATIO, i + 0.5), h->min_ms), h->max_ms);
    }
    return h->max_ms;
}

struct spread histogram_spread(const struct histogram *h)
{
    return (struct spread){h->count,          percentile(h, 50), percentile(h, 90),
                           percentile(h, 95), percentile(h, 99), h->max_ms};
}
