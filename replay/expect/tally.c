#include "replay/expect/tally.h"

static bool read_range(struct slice text, struct times *times)
{
    size_t dots = slice_find(text, S(".."));
    *times = (struct times){0, UINT64_MAX};
    if (dots == NOT_FOUND)
        return slice_is_one_of(text, "any") ||
               (slice_to_u64(text, &times->least) && slice_to_u64(text, &times->most));
    struct slice most = slice_trim(slice_from(text, dots + 2));
    return slice_to_u64(slice_trim(slice_head(text, dots)), &times->least) &&
           (most.len == 0 || slice_to_u64(most, &times->most));
}

bool times_read(const struct settings *s, const struct yaml *node, struct times *times, struct error *err)
{
    static const char *const keys[] = {"at_least", "at_most", NULL};
    const struct yaml *bounds[2] = {0};
    if (!node)
        return true;
    if (node->type == YAML_MAP && node->first) {
        *times = (struct times){0, UINT64_MAX};
        if (!settings_sort(s, node, keys, bounds, err) || !settings_count(s, bounds[0], &times->least, err) ||
            !settings_count(s, bounds[1], &times->most, err))
            return false;
    } else if (!read_range(yaml_text(node), times)) {
        return settings_must_be(s, node, "a number, a range such as 1..3, {at_least: 1}, {at_most: 2} or any",
                                err);
    }
    return times->least <= times->most ||
           settings_must_be(s, node, "a range with its smaller number first", err);
}

struct slice how_many_times(struct arena *arena, uint64_t count)
{
    return count == 1   ? S("once")
           : count == 2 ? S("twice")
                        : arena_printf(arena, "%ju times", (uintmax_t)count);
}

struct slice times_text(struct arena *arena, struct times times)
{
    if (times.least == times.most)
        return times.most ? how_many_times(arena, times.most) : S("never");
    if (times.most == UINT64_MAX)
        return times.least ? arena_printf(arena, "at least %.*s", FMT(how_many_times(arena, times.least)))
                           : S("any number of times");
    if (times.least == 0)
        return arena_printf(arena, "at most %.*s", FMT(how_many_times(arena, times.most)));
    return arena_printf(arena, "%ju to %ju times", (uintmax_t)times.least, (uintmax_t)times.most);
}

struct sharing {
    struct claim *claims;
    size_t claim_count, things;
    size_t *owners;
    bool *asked; /* claims, in this search */
};

/* Finds the claim one more thing: a free one, or one whose owner can be found another. */
static bool serve(struct sharing *s, size_t claim)
{
    s->asked[claim] = true;
    for (int takes_over = 0; takes_over <= 1; takes_over++) {
        for (size_t thing = 0; thing < s->things; thing++) {
            size_t owner = s->owners[thing];
            if (s->claims[claim].fits[thing] &&
                (owner == NOT_FOUND || (takes_over && !s->asked[owner] && serve(s, owner)))) {
                s->owners[thing] = claim;
                return true;
            }
        }
    }
    return false;
}

/* The claim that describes it most closely and, of equals, one that has room. */
static size_t closest_claim(const struct sharing *s, size_t thing)
{
    size_t best = NOT_FOUND, best_rank = 0;
    for (size_t i = 0; i < s->claim_count; i++) {
        const struct claim *claim = &s->claims[i];
        size_t rank = 1 + 2 * claim->detail + (claim->count < claim->times.most);
        if (claim->fits[thing] && rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

size_t *tally(struct arena *arena, struct claim *claims, size_t claim_count, size_t things)
{
    struct sharing s = {claims, claim_count, things, arena_array(arena, size_t, things + 1),
                        arena_array(arena, bool, claim_count + 1)};
    for (size_t thing = 0; thing < things; thing++)
        s.owners[thing] = NOT_FOUND;
    for (size_t i = 0; i < claim_count; i++) {
        for (; claims[i].count < claims[i].times.least; claims[i].count++) {
            memset(s.asked, 0, claim_count);
            if (!serve(&s, i))
                break;
        }
    }
    for (size_t thing = 0; thing < things; thing++) {
        if (s.owners[thing] != NOT_FOUND)
            continue;
        s.owners[thing] = closest_claim(&s, thing);
        if (s.owners[thing] != NOT_FOUND)
            claims[s.owners[thing]].count++;
    }
    for (size_t i = 0; i < claim_count; i++) {
        if (claims[i].times.least)
            continue;
        claims[i].count = 0;
        for (size_t thing = 0; thing < things; thing++)
            claims[i].count += claims[i].fits[thing];
    }
    return s.owners;
}
