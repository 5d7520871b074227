#include "report/scoring/roster.h"

#include "core/base/map.h"

#include <stdlib.h>

void roster_free(struct roster *r)
{
    buffer_free(&r->cases);
    buffer_free(&r->memberships);
    buffer_free(&r->in_run);
    free(r->slots);
}

static uint32_t *slot_for(const struct roster *r, uint64_t hash)
{
    size_t mask = r->slot_count - 1, i = hash & mask;
    while (r->slots[i] && roster_at(r, r->slots[i] - 1)->id_hash != hash)
        i = (i + 1) & mask;
    return &r->slots[i];
}

static void grow(struct roster *r)
{
    free(r->slots);
    r->slot_count = r->slot_count ? r->slot_count * 2 : 64;
    r->slots = must_alloc(r->slot_count * sizeof(*r->slots));
    for (size_t i = 0; i < r->count; i++)
        *slot_for(r, roster_at(r, i)->id_hash) = (uint32_t)i + 1;
}

struct roster_case *roster_find(struct roster *r, struct slice id)
{
    if (r->count * 2 >= r->slot_count)
        grow(r);
    struct roster_case fresh = {hash_bytes(id)};
    uint32_t *slot = slot_for(r, fresh.id_hash);
    if (!*slot) {
        buffer_add(&r->cases, slice_at(&fresh, sizeof(fresh)));
        *slot = (uint32_t)++r->count;
    }
    uint32_t index = *slot - 1;
    struct roster_case *c = roster_at(r, index);
    if (!c->is_in_run)
        buffer_add(&r->in_run, slice_at(&index, sizeof(index)));
    c->is_in_run = true;
    return c;
}

void roster_end_run(struct roster *r, uint16_t traits)
{
    for (uint32_t index; r->in_run.len; r->in_run.len -= sizeof(index)) {
        memcpy(&index, r->in_run.ptr + r->in_run.len - sizeof(index), sizeof(index));
        roster_at(r, index)->traits |= traits;
        roster_at(r, index)->is_in_run = false;
    }
}

struct membership *roster_join(struct roster *r, struct roster_case *c, uint16_t group)
{
    for (struct membership *m = roster_membership(r, c->membership); m; m = roster_membership(r, m->next))
        if (m->group == group)
            return m;
    struct membership fresh = {c->membership, group};
    buffer_add(&r->memberships, slice_at(&fresh, sizeof(fresh)));
    c->membership = (uint32_t)(r->memberships.len / sizeof(fresh));
    return roster_membership(r, c->membership);
}
