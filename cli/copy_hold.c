#include "cli/copy_hold.h"

#include "core/case/join.h"

#include <stdlib.h>

enum { SHELVES = 8 };

/* A file only grows, so parts are spread over several, and each is closed when its last part has gone. */
struct shelf {
    struct spool *spool;
    uint64_t bytes;
    size_t parts;
};

static void close_if_spent(struct hold *h, struct shelf *shelf)
{
    if (!shelf || shelf->parts || shelf == h->shelf)
        return;
    h->bytes -= shelf->bytes;
    spool_close(shelf->spool);
    free(shelf);
}

static bool start_shelf(struct hold *h, struct error *err)
{
    struct spool *spool = spool_open(h->folder, err);
    if (!spool)
        return false;
    struct shelf *last = h->shelf;
    h->shelf = must_alloc(sizeof(*h->shelf));
    h->shelf->spool = spool;
    close_if_spent(h, last);
    return true;
}

bool hold_open(struct hold *h, const char *folder, uint64_t max_bytes, struct error *err)
{
    *h = (struct hold){folder, max_bytes};
    TAILQ_INIT(&h->by_first);
    TAILQ_INIT(&h->by_last);
    return start_shelf(h, err);
}

static struct slice key_of(const struct part_name *name)
{
    return slice_at(name, sizeof(*name));
}

static struct held_conversation *conversation_named(struct hold *h, struct part_name name)
{
    struct held_conversation *held = map_get(&h->by_name, key_of(&name));
    if (held) {
        TAILQ_REMOVE(&h->by_last, held, by_last);
    } else {
        held = must_alloc(sizeof(*held));
        held->name = name;
        map_put(&h->by_name, key_of(&held->name), held);
        TAILQ_INSERT_TAIL(&h->by_first, held, by_first);
    }
    TAILQ_INSERT_TAIL(&h->by_last, held, by_last);
    return held;
}

struct held_conversation *hold_add(struct hold *h, struct part_name name, const struct agent_case *c,
                                   struct receipt *receipt, int64_t now_ns, struct error *err)
{
    struct spool_ticket ticket;
    if ((h->shelf->bytes > h->max_bytes / SHELVES && !start_shelf(h, err)) ||
        !spool_put(h->shelf->spool, c, &ticket, err))
        return NULL;
    h->shelf->parts++;
    h->shelf->bytes += ticket.stored_bytes;
    h->parts++;
    h->bytes += ticket.stored_bytes;
    struct held_conversation *held = conversation_named(h, name);
    held->parts = must_realloc(held->parts, (held->count + 1) * sizeof(*held->parts));
    held->parts[held->count++] = (struct held_part){receipt, h->shelf, ticket};
    held->json_bytes += ticket.json_bytes;
    held->last_ns = now_ns;
    return held;
}

bool hold_is_overfull(const struct hold *h)
{
    return h->parts && (h->parts > MAX_HELD_PARTS || h->bytes > h->max_bytes);
}

struct agent_case *hold_read(const struct held_conversation *held, uint64_t *repeated, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct agent_case **parts = arena_array(&scratch, struct agent_case *, held->count);
    for (size_t i = 0; i < held->count; i++) {
        parts[i] = spool_get(held->parts[i].shelf->spool, held->parts[i].ticket, err);
        if (!parts[i]) {
            while (i)
                case_free(parts[--i]);
            return NULL;
        }
    }
    return held->count == 1 ? parts[0] : case_join(parts, held->count, repeated);
}

void hold_remove(struct hold *h, struct held_conversation *held)
{
    for (size_t i = 0; i < held->count; i++) {
        held->parts[i].shelf->parts--;
        close_if_spent(h, held->parts[i].shelf);
    }
    h->parts -= held->count;
    map_remove(&h->by_name, key_of(&held->name));
    TAILQ_REMOVE(&h->by_first, held, by_first);
    TAILQ_REMOVE(&h->by_last, held, by_last);
    free(held->parts);
    free(held);
}

void hold_close(struct hold *h)
{
    for (struct held_conversation *held = TAILQ_FIRST(&h->by_first), *next; held; held = next) {
        next = TAILQ_NEXT(held, by_first);
        hold_remove(h, held);
    }
    close_if_spent(h, TAKE(h->shelf));
    map_free(&h->by_name);
}
