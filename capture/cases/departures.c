#include "capture/cases/departures.h"

#include "capture/cases/held.h"

/* 2 MiB each. With a million keys in one, a stranger is taken for one of them once in 2,000 times. */
enum { BITS = 16 * 1024 * 1024, PROBES = 8 };

static uint32_t bit_of(uint64_t key, uint32_t probe)
{
    return ((uint32_t)key + probe * ((uint32_t)(key >> 32) | 1)) % BITS;
}

void departures_add(struct departures *d, uint64_t key, int64_t now_ns)
{
    if (!d->newer.bits || now_ns > time_after(d->newer.first_ns, d->keep_ns)) {
        free(d->older.bits);
        d->older = d->newer;
        d->newer = (struct generation){.bits = must_alloc(BITS / 8), .first_ns = now_ns};
    }
    d->newer.last_ns = now_ns;
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        uint32_t bit = bit_of(key, probe);
        d->newer.bits[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

static bool has(const struct departures *d, const struct generation *g, uint64_t key, int64_t now_ns)
{
    if (!g->bits || now_ns > time_after(g->last_ns, d->keep_ns))
        return false;
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        uint32_t bit = bit_of(key, probe);
        if (!(g->bits[bit / 64] >> bit % 64 & 1))
            return false;
    }
    return true;
}

bool departures_have(const struct departures *d, uint64_t key, int64_t now_ns)
{
    return has(d, &d->newer, key, now_ns) || has(d, &d->older, key, now_ns);
}

void departures_free(struct departures *d)
{
    free(d->newer.bits);
    free(d->older.bits);
}
