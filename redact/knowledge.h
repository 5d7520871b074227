/* What one case has taught: its personal values, and the surrogate of each. */
#pragma once

#include "core/base/allowance.h"
#include "core/base/map.h"
#include "core/case/case.h"
#include "redact/kinds.h"
#include "redact/trie.h"

struct value {
    enum kind kind;
    struct slice canonical;
    struct slice original; /* the first spelling seen */
    uint64_t first_lesson; /* the count of lessons when it was learned */
    bool spreads;
    bool kept; /* a mention was left on purpose, so the last pass does not look for it */
    /* Chosen on first use, or listed by the case. A surrogate is its own. */
    struct value *surrogate;
};

enum { NAME_SKETCHES = 2048, WIDE_INITIAL = 0x80 };

/* Letters that do not fold to ASCII share one slot. */
static inline size_t initial_slot(struct glyph initial)
{
    return min_size(bare_letter(initial), WIDE_INITIAL);
}

struct knowledge {
    struct arena *arena; /* lasts until the case is redacted, as must all text passed in */
    const struct key *key;
    struct agent_case *c;
    struct counter *counts; /* by kind */

    struct map values[FAMILY_COUNT]; /* by canonical form: raw values and listed surrogates */
    struct map chosen[FAMILY_COUNT]; /* the surrogates made in this run */
    struct trie wholes;              /* values that spread and are not single words or dates */
    /* By initial, a bit for each count of letters: where a compound may part. */
    uint32_t name_lengths[WIDE_INITIAL + 1];
    uint64_t name_sketches[NAME_SKETCHES / 64]; /* a bit for each name: spares most words a look-up */
    uint32_t value_lengths[32]; /* for all values, by the bits that both cases of an initial share */
    bool has[KIND_COUNT];
    bool has_any;
    uint64_t lessons;     /* how often a value was learned, anew or again */
    bool reads_our_words; /* in which a word in lower case is no new name */

    /* To recognise a raw value of which the case lists only a tag. */
    struct map listed; /* by tag */
    struct trie listed_shapes;
    struct map unlisted[FAMILY_COUNT]; /* canonical forms already tried */

    struct buffer scratch;
    size_t map_bytes; /* about what the maps here and in the tree take */
};

enum { MAP_ENTRY_BYTES = 6 * sizeof(struct map_entry) }; /* at worst, while a map grows */

/*
 * Whether the thread's allowance covers the case, all that was made of it, and `more`. Once it has not, the
 * case is lost: what remains of the job only has to end, in no more memory.
 */
static inline bool has_room(const struct knowledge *k, size_t more)
{
    return !allowance.exceeded &&
           allowance_covers(k->arena->held_bytes + k->c->arena.held_bytes + k->map_bytes + more);
}

/* The same, for a push that may move a list. */
#define has_room_to_push(k, list) \
    ((list).count < (list).capacity || has_room(k, 2 * (list).count * sizeof(*(list).items)))

/* Starts from the surrogates that the case lists. The first four members must be set. */
void knowledge_open(struct knowledge *k);
void knowledge_close(struct knowledge *k);

/* Returns NULL if `text` cannot be such a value. */
struct value *knowledge_learn(struct knowledge *k, enum kind kind, struct slice text);
/* Learns `text` only if the case lists its tag. */
void knowledge_recall(struct knowledge *k, enum family family, struct slice text);
/* The value that `text` spells, or NULL. */
struct value *knowledge_find(struct knowledge *k, enum family family, struct slice text);
/* The same for a name, and quick to say no. */
struct value *knowledge_find_name(struct knowledge *k, struct slice word);
/* False if no value folds as `word` does, a run of letters and digits. Quick. */
bool knowledge_may_hold(const struct knowledge *k, struct slice word);

static inline bool value_is_surrogate(const struct value *v)
{
    return v && v->surrogate == v;
}

/* What replaces `original`, a spelling of the raw value `v`. Call it only when all is learned. */
struct slice knowledge_replace(struct knowledge *k, struct value *v, struct slice original);
