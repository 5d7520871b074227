/* What the layers of a reader have found so far. */
#pragma once

#include "core/base/buffer.h"
#include "core/store/store.h"

enum { MAX_DESCRIBED_PLACES = 100, MAX_ACCOUNT_BYTES = 64 * 1024 * 1024 };

struct findings {
    struct store_tally tally;
    struct arena arena;
    LIST(struct error) damage; /* the first places; the tally counts all */
    struct buffer provenance;
    slice_list accounts;
    size_t account_bytes;
};

static inline void note_damage(struct findings *findings, const struct error *damage)
{
    if (findings->tally.damaged_places++ < MAX_DESCRIBED_PLACES)
        *list_push(&findings->arena, &findings->damage) = *damage;
}

static inline void note_account(struct findings *findings, struct slice record)
{
    findings->account_bytes += record.len;
    if (findings->account_bytes <= MAX_ACCOUNT_BYTES)
        *list_push(&findings->arena, &findings->accounts) = arena_copy(&findings->arena, record);
}
