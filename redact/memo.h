/*
 * What a redactor remembers from one case to the next: facts that depend on a text alone, such as that a
 * system prompt holds nothing personal. It keeps fingerprints and never text, and a newer fact may push an
 * older one out.
 */
#pragma once

#include "core/base/slice.h"

/* Stands for a text. Its key is drawn at start-up, so no sender can choose two texts that share one. */
struct fingerprint {
    uint64_t low, high;
};

/* One text gives another fingerprint for each `question` that is asked of it. */
struct fingerprint fingerprint_of(struct slice text, unsigned question);

static inline bool fingerprint_equal(struct fingerprint a, struct fingerprint b)
{
    return a.low == b.low && a.high == b.high;
}

enum { MEMO_SLOTS = 1 << 13 };

/* A zeroed memo is an empty one. */
struct memo {
    struct memo_fact {
        struct fingerprint about;
        uint32_t answer;
    } facts[MEMO_SLOTS];
};

/* The answer that was noted, or 0. Both take NULL for a memo that forgets at once. */
static inline uint32_t memo_recall(const struct memo *memo, struct fingerprint about)
{
    const struct memo_fact *fact = memo ? &memo->facts[about.high % MEMO_SLOTS] : NULL;
    return fact && fingerprint_equal(fact->about, about) ? fact->answer : 0;
}

static inline void memo_note(struct memo *memo, struct fingerprint about, uint32_t answer)
{
    if (memo)
        memo->facts[about.high % MEMO_SLOTS] = (struct memo_fact){about, answer};
}
