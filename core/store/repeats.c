#include "core/store/repeats.h"

#include <endian.h>

enum {
    BUCKET_BITS = 16,
    WAYS = 4,
    HASHED_BYTES = 6,
    MIN_REPEAT_BYTES = 4,
    WORD_BYTES = sizeof(uint64_t),
    STRIDE_BYTES = 256,
    /* A longer repeat is taken without a look at the next byte for a better one. */
    GOOD_REPEAT_BYTES = 24,
    /* What a new byte costs in bits, roughly, and how many bytes a sequence is worth. */
    BITS_PER_BYTE = 4,
    SEQUENCE_BYTES = 4,
    /* Effort is counted in look-ups. Agent traffic takes one for 90 bytes, and small requests one for 12. */
    FREE_EFFORT = 128 * 1024,
    BYTES_PER_EFFORT = 32,
};

/* The latest places with one hash. Above each place are more bits of its hash, which spare most comparisons.
 */
struct repeat_bucket {
    uint32_t places[WAYS];
};

#define PLACE_LIMIT (UINT32_C(1) << REPEATS_WINDOW_LOG)

struct repeat {
    uint32_t distance, len;
    int saved_bits;
};

static inline uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof(word));
    return le64toh(word);
}

/* How many bytes are the same from `a` and `b` on. */
static inline size_t same_after(const char *a, const char *b, size_t max)
{
    size_t len = 0;
    for (; len + WORD_BYTES <= max; len += WORD_BYTES) {
        uint64_t differing = word_at(a + len) ^ word_at(b + len);
        if (differing)
            return len + (size_t)__builtin_ctzll(differing) / 8;
        if (len == STRIDE_BYTES / 4)
            while (len + WORD_BYTES + STRIDE_BYTES <= max &&
                   memcmp(a + len + WORD_BYTES, b + len + WORD_BYTES, STRIDE_BYTES) == 0)
                len += STRIDE_BYTES;
    }
    while (len < max && a[len] == b[len])
        len++;
    return len;
}

static size_t same_before(const char *a, const char *b, size_t max)
{
    size_t len = 0;
    for (; len + WORD_BYTES <= max; len += WORD_BYTES) {
        uint64_t differing = word_at(a - len - WORD_BYTES) ^ word_at(b - len - WORD_BYTES);
        if (differing)
            return len + (size_t)__builtin_clzll(differing) / 8;
    }
    while (len < max && *(a - len - 1) == *(b - len - 1))
        len++;
    return len;
}

static inline void try_distance(struct repeat *best, struct slice ahead, uint32_t distance, int cost_bits)
{
    const char *earlier = ahead.ptr - distance;
    /* One that differs well before the end of the best cannot beat it, and may be long to compare. */
    size_t probe = best->len > 2 * WORD_BYTES ? best->len - WORD_BYTES - SEQUENCE_BYTES : 0;
    if (distance == best->distance || (uint32_t)(word_at(earlier + probe) ^ word_at(ahead.ptr + probe)))
        return;
    uint32_t len = (uint32_t)same_after(earlier, ahead.ptr, ahead.len);
    int saved_bits = (int)len * BITS_PER_BYTE - cost_bits;
    if (len >= MIN_REPEAT_BYTES && saved_bits > best->saved_bits)
        *best = (struct repeat){distance, len, saved_bits};
}

static inline uint64_t hash_of(uint64_t word)
{
    return (word << 8 * (WORD_BYTES - HASHED_BYTES)) * UINT64_C(0x9E3779B185EBCA87);
}

/* Also enters `at` in the index. A word of text must follow it. */
static struct repeat best_repeat_at(struct repeats *r, struct slice text, uint32_t at)
{
    struct slice ahead = slice_at(text.ptr + at, text.len - at);
    uint64_t hash = hash_of(word_at(ahead.ptr));
    __builtin_prefetch(&r->buckets[hash_of(word_at(ahead.ptr) >> 8) >> (64 - BUCKET_BITS)]);
    uint32_t tag = (uint32_t)(hash >> (32 - BUCKET_BITS)) & ~(PLACE_LIMIT - 1);
    struct repeat_bucket *bucket = &r->buckets[hash >> (64 - BUCKET_BITS)], before = *bucket;
    *bucket = (struct repeat_bucket){{at | tag, before.places[0], before.places[1], before.places[2]}};
    r->effort++;
    /* Most of the time goes to waiting for memory, so the waits are made to overlap. */
    for (size_t i = 0; i < WAYS; i++)
        __builtin_prefetch(text.ptr + min_size(before.places[i] ^ tag, at));

    struct repeat best = {0};
    for (size_t i = 0; i < COUNT_OF(r->recent) && r->recent[i]; i++)
        try_distance(&best, ahead, r->recent[i], 0);
    for (size_t i = 0; i < WAYS; i++) {
        uint32_t place = before.places[i] ^ tag;
        if (place < at)
            try_distance(&best, ahead, at - place, 32 - __builtin_clz(at - place));
    }
    return best;
}

static void note_distance(struct repeats *r, uint32_t distance)
{
    if (distance == r->recent[0])
        return;
    if (distance != r->recent[1])
        r->recent[2] = r->recent[1];
    r->recent[1] = r->recent[0];
    r->recent[0] = distance;
}

static void add_repeat(struct repeats *r, struct slice text, uint32_t at, struct repeat repeat)
{
    uint32_t source = at - repeat.distance, end = at + repeat.len;
    uint32_t start = at - (uint32_t)same_before(text.ptr + source, text.ptr + at, source);
    r->effort += (at - start) / (4 * STRIDE_BYTES);
    while (start < r->covered) {
        const ZSTD_Sequence *last = &r->found.items[r->found.count - 1];
        if (start > r->covered - last->matchLength + SEQUENCE_BYTES) {
            start = r->covered;
        } else {
            r->covered -= last->matchLength + last->litLength;
            r->found.count--;
        }
    }
    *list_push(&r->arena, &r->found) = (ZSTD_Sequence){
        .offset = repeat.distance, .litLength = start - r->covered, .matchLength = end - start};
    r->covered = end;
    note_distance(r, repeat.distance);
}

bool repeats_search(struct repeats *r, struct slice text)
{
    if (text.len >= PLACE_LIMIT)
        return false;
    if (!r->buckets)
        r->buckets = must_alloc(sizeof(*r->buckets) << BUCKET_BITS);
    uint32_t at = r->searched;
    while (at + WORD_BYTES < text.len) {
        if (r->effort > FREE_EFFORT + at / BYTES_PER_EFFORT)
            break;
        struct repeat best = best_repeat_at(r, text, at);
        if (best.len == 0) {
            at += 1 + (at - r->covered) / STRIDE_BYTES; /* ever faster through what seems random */
            continue;
        }
        for (; best.len < GOOD_REPEAT_BYTES && at + WORD_BYTES < text.len; at++) {
            struct repeat next = best_repeat_at(r, text, at + 1);
            if (next.saved_bits < best.saved_bits + BITS_PER_BYTE)
                break;
            best = next;
        }
        add_repeat(r, text, at, best);
        at = r->covered;
    }
    r->searched = at;
    return at + WORD_BYTES >= text.len;
}

void repeats_reset(struct repeats *r)
{
    if (r->effort)
        memset(r->buckets, 0, sizeof(*r->buckets) << BUCKET_BITS);
    r->found.count = 0;
    *r = (struct repeats){r->arena, r->found, r->buckets};
}

void repeats_free(struct repeats *r)
{
    arena_free(&r->arena);
    free(r->buckets);
    *r = (struct repeats){0};
}
