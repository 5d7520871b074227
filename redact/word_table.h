/* Looks words up, in any letter case, in lists that never change. Any thread may ask. */
#pragma once

#include "core/base/slice.h"

#include <stdatomic.h>

enum { SKETCH_BITS = 15 };

/* Give a static one its `fill`, which runs at the first look-up: most commands never make one. */
struct word_table {
    void (*fill)(struct word_table *table);
    atomic_bool filled;
    uint16_t *slots; /* each is 0, or the number of an entry */
    struct word_entry *entries;
    size_t count;
    uint64_t sketches[(1 << SKETCH_BITS) / 64]; /* a bit for the sketch of each word */
};

void word_table_fill(struct word_table *table);
uint32_t word_table_search(const struct word_table *table, struct slice word);

/* Few words share this, and it takes no branch to work out. */
static inline uint32_t sketch_of(struct slice word)
{
    const uint8_t *b = (const uint8_t *)word.ptr;
    uint32_t picked = b[0] | (uint32_t)b[word.len / 2] << 8 | (uint32_t)b[word.len - 1] << 16 |
                      (uint32_t)b[word.len / 4] << 24;
    return ((picked | 0x20202020) + (uint32_t)word.len * 0x9E3779) * UINT32_C(2654435761) >>
           (32 - SKETCH_BITS);
}

/* The value of `word`, or 0. */
static inline uint32_t word_table_get(struct word_table *table, struct slice word)
{
    if (!table->filled)
        word_table_fill(table);
    if (word.len == 0)
        return 0;
    uint32_t sketch = sketch_of(word);
    return table->sketches[sketch / 64] >> sketch % 64 & 1 ? word_table_search(table, word) : 0;
}

/* For `fill`. The words must last as long as the table. */

/* Where the value of `word` is kept, until the next word is added. It starts as 0. */
uint32_t *word_table_put(struct word_table *table, struct slice word);
/* Adds `bits` to the value of each of the space-separated `words`. */
void word_table_mark(struct word_table *table, const char *words, uint32_t bits);
