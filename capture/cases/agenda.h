/* What is due next: a binary heap whose items can be moved. A zeroed agenda is an empty one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Embedded in whatever is scheduled. */
struct appointment {
    int64_t due_ns;
    uint64_t serial; /* breaks ties, so that the order never depends on addresses */
    size_t position; /* counted from 1; 0 while it is not on the agenda */
};

/* The time is repeated here, so that sorting seldom reads the far-flung items. */
struct agenda_slot {
    int64_t due_ns;
    struct appointment *item;
};

struct agenda {
    struct agenda_slot *heap;
    size_t count, capacity;
};

/* Adds the appointment, or moves it. */
void agenda_set(struct agenda *agenda, struct appointment *item, int64_t due_ns);
void agenda_remove(struct agenda *agenda, struct appointment *item);
void agenda_free(struct agenda *agenda);

static inline struct appointment *agenda_first(const struct agenda *agenda)
{
    return agenda->count ? agenda->heap[1].item : NULL;
}
