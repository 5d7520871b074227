/* What the text around a number says about it. */
#pragma once

#include "redact/word_table.h"
#include "redact/words.h"

/* Whether a number is a part of something longer: a UUID, a decimal, "ORD-2024-0001", "card_4421486". */
bool joins_previous(struct slice text, size_t start);
bool joins_next(struct slice text, size_t end);

/* The reach is counted in words, which a surrogate does not change as it does bytes. */
enum { CONTEXT_BEFORE = 7, CONTEXT_AFTER = 5 };

/* The words that lead up to a value, back to the last number or word of business such as "order". */
struct context {
    char words[256]; /* folded, with a space on each side */
    uint8_t starts[CONTEXT_BEFORE + CONTEXT_AFTER];
    size_t len, count;
    uint32_t initials; /* a bit for each word's first letter: spares most cues a search */
    struct slice raw;
    bool is_wide;     /* `raw` is not all ASCII */
    bool is_business; /* "order no. 12345678Z" */
};

void context_read(struct context *c, struct slice text, struct span value);
/* `cues` are folded whole words or phrases, separated by "|". One in an unspaced script fits anywhere. */
bool context_has(const struct context *c, const char *cues);
/* A long list of cues is spared most searches by a table of their first words. */
void mark_first_words(struct word_table *table, const char *cues);
bool context_may_have(const struct context *c, struct word_table *first_words);
