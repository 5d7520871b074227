/* What the layers of a reader have found so far. */
#pragma once

#include "core/base/buffer.h"
#include "core/store/store.h"

enum { MAX_DESCRIBED_PLACES = 100, MAX_KEPT_RECORD_BYTES = 64 * 1024 * 1024 };

/* Stands for the accounts past that limit, so that their losses are not taken for none. */
#define ACCOUNT_OF_THE_REST \
    S("{\"type\":\"account\",\"stage\":\"store\",\"counters\":{\"inputs_with_accounts_unread\":1}," \
      "\"losses\":[{" \
      "\"name\":\"inputs_with_accounts_unread\",\"count\":1,\"meaning\":\"input has over 64 MiB of " \
      "accounts, " \
      "and the losses in the rest are unknown\",\"fix\":\"name its files one by one\"}]}")

struct findings {
    struct store_tally tally;
    struct arena arena;
    LIST(struct error) damage; /* the first places; the tally counts all */
    struct buffer provenance;
    slice_list accounts, provenances;
    size_t kept_record_bytes;
    struct slice digest; /* of the last file that was read whole */
};

static inline void note_damage(struct findings *findings, const struct error *damage)
{
    if (findings->tally.damaged_places++ < MAX_DESCRIBED_PLACES)
        *list_push(&findings->arena, &findings->damage) = *damage;
}

static inline void note_record(struct findings *findings, slice_list *records, struct slice record)
{
    bool had_room = findings->kept_record_bytes <= MAX_KEPT_RECORD_BYTES;
    findings->kept_record_bytes += record.len;
    if (findings->kept_record_bytes <= MAX_KEPT_RECORD_BYTES)
        *list_push(&findings->arena, records) = arena_copy(&findings->arena, record);
    else if (had_room)
        *list_push(&findings->arena, &findings->accounts) = ACCOUNT_OF_THE_REST;
}
