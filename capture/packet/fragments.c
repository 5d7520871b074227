/* A whole datagram is kept like the others, so that a fragment seen again is not taken for a new one's. */
#include "capture/packet/fragments.h"

#include "core/base/map.h"

#include <assert.h>
#include <sys/queue.h>

enum { UNIT_BYTES = 8, MAX_DATAGRAM_BYTES = 65535, MAX_UNITS = MAX_DATAGRAM_BYTES / UNIT_BYTES + 1 };

static_assert(sizeof(struct datagram_key) == 40, "keys are compared as bytes");

struct datagram {
    struct datagram_key key;
    TAILQ_ENTRY(datagram) by_age;
    int64_t began_ns;
    char *bytes;
    size_t len;     /* up to the furthest byte so far */
    bool has_end;   /* `len` is final */
    size_t arrived; /* bytes, each counted once */
    uint8_t has_unit[MAX_UNITS / 8];
};

struct fragments {
    struct tally *tally;
    struct map datagrams;
    TAILQ_HEAD(, datagram) oldest_first;
    size_t held_bytes, max_held_bytes;
    int64_t now_ns;
};

static struct slice key_bytes(const struct datagram_key *key)
{
    return slice_at(key, sizeof(*key));
}

static bool is_whole(const struct datagram *d)
{
    return d->has_end && d->arrived == d->len;
}

static bool has_unit_at(const struct datagram *d, size_t offset)
{
    return d->has_unit[offset / UNIT_BYTES / 8] >> (offset / UNIT_BYTES % 8) & 1;
}

static void forget(struct fragments *all, struct datagram *d)
{
    tally_of(all->tally, fragments_incomplete) += !is_whole(d);
    all->held_bytes -= sizeof(*d) + d->len;
    TAILQ_REMOVE(&all->oldest_first, d, by_age);
    map_remove(&all->datagrams, key_bytes(&d->key));
    free(d->bytes);
    free(d);
}

static struct datagram *begin(struct fragments *all, const struct datagram_key *key)
{
    struct datagram *d = must_alloc(sizeof(*d));
    d->key = *key;
    d->began_ns = all->now_ns;
    all->held_bytes += sizeof(*d);
    TAILQ_INSERT_TAIL(&all->oldest_first, d, by_age);
    map_put(&all->datagrams, key_bytes(&d->key), d);
    return d;
}

/* Ids are soon used again. A fragment that contradicts a datagram is from another, and they must not mix. */
static bool agrees(const struct datagram *d, const struct fragment *f)
{
    size_t end = f->offset + f->bytes.len;
    if ((d->has_end && end > d->len) || (!f->more && end < d->len))
        return false;
    for (size_t at = f->offset; at < end; at += UNIT_BYTES)
        if (has_unit_at(d, at) &&
            memcmp(d->bytes + at, f->bytes.ptr + (at - f->offset), min_size(UNIT_BYTES, end - at)) != 0)
            return false;
    return true;
}

static void place(struct fragments *all, struct datagram *d, const struct fragment *f)
{
    size_t end = f->offset + f->bytes.len;
    if (end > d->len) {
        d->bytes = must_realloc(d->bytes, end);
        all->held_bytes += end - d->len;
        d->len = end;
    }
    d->has_end |= !f->more;
    memcpy(d->bytes + f->offset, f->bytes.ptr, f->bytes.len);
    for (size_t at = f->offset; at < end; at += UNIT_BYTES) {
        d->arrived += has_unit_at(d, at) ? 0 : min_size(UNIT_BYTES, end - at);
        d->has_unit[at / UNIT_BYTES / 8] |= (uint8_t)(1U << (at / UNIT_BYTES % 8));
    }
}

enum fragment_result fragments_add(struct fragments *all, const struct fragment *fragment,
                                   struct slice *whole)
{
    size_t len = fragment->bytes.len;
    if (!len || fragment->offset + len > MAX_DATAGRAM_BYTES || (fragment->more && len % UNIT_BYTES))
        return FRAGMENT_IMPOSSIBLE;
    struct datagram *d = map_get(&all->datagrams, key_bytes(&fragment->key));
    if (d && !agrees(d, fragment))
        forget(all, TAKE(d));
    if (!d)
        d = begin(all, &fragment->key);
    if (is_whole(d))
        return FRAGMENT_TAKEN;
    place(all, d, fragment);
    *whole = slice_at(d->bytes, d->len);
    return is_whole(d) ? FRAGMENT_COMPLETES : FRAGMENT_TAKEN;
}

void fragments_tick(struct fragments *all, int64_t now_ns)
{
    all->now_ns = now_ns;
    for (struct datagram *d = TAILQ_FIRST(&all->oldest_first), *next; d; d = next) {
        if (all->held_bytes <= all->max_held_bytes && llabs(now_ns - d->began_ns) < FRAGMENTS_WAIT_NS)
            break;
        next = TAILQ_NEXT(d, by_age);
        forget(all, d);
    }
}

void fragments_finish(struct fragments *all)
{
    for (struct datagram *d = TAILQ_FIRST(&all->oldest_first), *next; d; d = next) {
        next = TAILQ_NEXT(d, by_age);
        forget(all, d);
    }
}

struct fragments *fragments_new(struct tally *tally)
{
    struct fragments *all = must_alloc(sizeof(*all));
    all->tally = tally;
    all->max_held_bytes = FRAGMENTS_MAX_HELD_BYTES;
    TAILQ_INIT(&all->oldest_first);
    return all;
}

void fragments_limit(struct fragments *all, size_t bytes)
{
    all->max_held_bytes = min_size(bytes, FRAGMENTS_MAX_HELD_BYTES);
}

size_t fragments_held_bytes(const struct fragments *all)
{
    return all->held_bytes;
}

void fragments_free(struct fragments *all)
{
    fragments_finish(all);
    map_free(&all->datagrams);
    free(all);
}
