#include "capture/cases/spans.h"

#include "core/base/arena.h"

enum { MAX_SPANS = 64 * 1024 };

/* The index of the first span that lasts until `time_ns` or later. */
static size_t first_reaching(const struct spans *spans, int64_t time_ns)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].until_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Joins the older half in pairs: the cases of that time have mostly settled. */
static void coarsen(struct spans *spans)
{
    struct span *items = spans->items;
    size_t pairs = spans->count / 4;
    for (size_t i = 0; i < pairs; i++)
        items[i] = (struct span){items[2 * i].from_ns, items[2 * i + 1].until_ns};
    memmove(items + pairs, items + 2 * pairs, (spans->count - 2 * pairs) * sizeof(*items));
    spans->count -= pairs;
}

void spans_add(struct spans *spans, struct span span)
{
    if (span.from_ns > span.until_ns)
        span = (struct span){span.until_ns, span.from_ns};
    if (!spans->items)
        spans->items = must_alloc(MAX_SPANS * sizeof(*spans->items));
    if (spans->count == MAX_SPANS)
        coarsen(spans);

    struct span *items = spans->items;
    size_t first = first_reaching(spans, span.from_ns), end = first;
    for (; end < spans->count && items[end].from_ns <= span.until_ns; end++) {
        if (items[end].from_ns < span.from_ns)
            span.from_ns = items[end].from_ns;
        if (items[end].until_ns > span.until_ns)
            span.until_ns = items[end].until_ns;
    }
    memmove(items + first + 1, items + end, (spans->count - end) * sizeof(*items));
    items[first] = span;
    spans->count = spans->count + 1 - (end - first);
}

bool spans_overlap(const struct spans *spans, struct span span)
{
    size_t first = first_reaching(spans, span.from_ns);
    return first < spans->count && spans->items[first].from_ns <= span.until_ns;
}

void spans_free(struct spans *spans)
{
    free(spans->items);
    *spans = (struct spans){0};
}
