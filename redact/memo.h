/*
 * What a redactor remembers from one case to the next: facts that depend on a text alone, such as that a
 * system prompt holds nothing personal. It keeps fingerprints and never text, and a newer fact may push an
 * older one out.
 */
#pragma once

#include "redact/kinds.h"
#include "redact/words.h"

/* Stands for a text. Its key is drawn at start-up, so a sender cannot work out two texts that share one. */
struct fingerprint {
    uint64_t low, high;
};

/* One text gives another fingerprint for each `question` that is asked of it. */
struct fingerprint fingerprint_of(struct slice text, unsigned question);

static inline bool fingerprint_equal(struct fingerprint a, struct fingerprint b)
{
    return a.low == b.low && a.high == b.high;
}

enum { MEMO_FACTS = 1 << 13, MEMO_COURSES = 1 << 7, MAX_LESSONS = 24 };

/* Where a long text has values, such as a help desk's number in a system prompt. */
struct course {
    struct fingerprint about;
    size_t count;
    struct lesson {
        struct span span;
        enum kind kind;
        const char *rule;
    } items[MAX_LESSONS];
};

/* A zeroed memo is an empty one. */
struct memo {
    struct fingerprint facts[MEMO_FACTS]; /* the bits of `high` that the index tells give way to the answer */
    struct course courses[MEMO_COURSES];
};

/* The one place for the course of a text. It may hold another's. */
static inline struct course *memo_course(struct memo *memo, struct fingerprint about)
{
    return &memo->courses[about.high % MEMO_COURSES];
}

/* The answer that was noted, or 0. Both take NULL for a memo that forgets at once. */
static inline unsigned memo_recall(const struct memo *memo, struct fingerprint about)
{
    if (!memo)
        return 0;
    struct fingerprint fact = memo->facts[about.high % MEMO_FACTS];
    bool fits = fact.low == about.low && fact.high / MEMO_FACTS == about.high / MEMO_FACTS;
    return fits ? fact.high % MEMO_FACTS : 0;
}

/* `answer` is less than MEMO_FACTS. */
static inline void memo_note(struct memo *memo, struct fingerprint about, unsigned answer)
{
    if (memo)
        memo->facts[about.high % MEMO_FACTS] =
            (struct fingerprint){about.low, about.high - about.high % MEMO_FACTS + answer};
}
