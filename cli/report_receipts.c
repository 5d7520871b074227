#include "cli/report_receipts.h"

#include "core/base/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

enum { FIRST_CAPACITY = 1024, IN_USE = 1, PASSED = 2 };

/* A hash stands for the play, so that millions fit. `high` gives up two bits for the flags. */
struct met_play {
    uint64_t low, high;
};

static struct met_play *slot_for(const struct met_plays *met, struct met_play play)
{
    for (size_t at = play.low;; at++) {
        struct met_play *slot = &met->slots[at & (met->capacity - 1)];
        if (!slot->high || (slot->low == play.low && (slot->high | PASSED) == (play.high | PASSED)))
            return slot;
    }
}

static void grow(struct met_plays *met)
{
    struct met_plays old = *met;
    met->capacity = max_size(FIRST_CAPACITY, 2 * old.capacity);
    met->slots = must_alloc(met->capacity * sizeof(*met->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].high)
            *slot_for(met, old.slots[i]) = old.slots[i];
    free(old.slots);
}

enum meeting meet_play(struct met_plays *met, const struct agent_case *played, bool is_baseline)
{
    AUTO_BUFFER struct buffer name = {0};
    buffer_printf(&name, "%d %" PRIu64 " %u %.*s", is_baseline, played->trial.seed, played->repeat,
                  FMT(played->receipt));
    XXH128_hash_t hash = XXH3_128bits(name.ptr, name.len);
    struct met_play play = {hash.low64, hash.high64 << 2 | IN_USE | (played->verdict->passed ? PASSED : 0)};
    if (met->count >= met->capacity / 4 * 3)
        grow(met);
    struct met_play *slot = slot_for(met, play);
    if (slot->high)
        return slot->high == play.high ? MET_AGAIN : MET_AGAIN_OTHERWISE;
    *slot = play;
    met->count++;
    return MET_FIRST;
}

void met_plays_free(struct met_plays *met)
{
    free(met->slots);
}
