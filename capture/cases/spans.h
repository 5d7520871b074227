/* A set of moments in bounded memory. It may come to cover more than was added, but never less. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    int64_t from_ns, until_ns; /* both included */
};

/* A zeroed set is an empty one. */
struct spans {
    struct span *items; /* in order, and apart */
    size_t count;
};

void spans_add(struct spans *spans, struct span span);
bool spans_overlap(const struct spans *spans, struct span span);
void spans_free(struct spans *spans);
