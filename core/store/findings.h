/* What the layers of a reader have found so far. */
#pragma once

#include "core/store/store.h"

enum { MAX_DESCRIBED_PLACES = 100 };

struct findings {
    struct store_tally tally;
    struct arena arena;
    LIST(struct error) damage; /* the first places; the tally counts all */
};

static inline void note_damage(struct findings *findings, const struct error *damage)
{
    if (findings->tally.damaged_places++ < MAX_DESCRIBED_PLACES)
        *list_push(&findings->arena, &findings->damage) = *damage;
}
