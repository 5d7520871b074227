#include "redact/word_table.h"

#include "core/base/arena.h"

#include <assert.h>
#include <pthread.h>

enum { SLOT_BITS = 12, SLOTS = 1 << SLOT_BITS, MAX_WORDS = SLOTS / 2 };

/* A word's first and last bytes in lower case. With its length they spell all of nearly every word. */
struct ends {
    uint64_t head, tail;
};

struct word_entry {
    struct ends ends;
    const char *text;
    uint32_t len, value;
};

static inline uint64_t in_lower_case(uint64_t bytes)
{
    const uint64_t each = UINT64_MAX / 0xFF, tops = each * 0x80;
    uint64_t low = bytes & ~tops;
    uint64_t capitals = (low + each * (0x80 - 'A')) & ~(low + each * (0x7F - 'Z')) & ~bytes & tops;
    return bytes | capitals >> 2;
}

static inline uint64_t bytes_at(const char *bytes, size_t count)
{
    uint64_t loaded = 0;
    memcpy(&loaded, bytes, count);
    return loaded;
}

static inline struct ends ends_of(struct slice word)
{
    const char *start = word.ptr, *end = word.ptr + word.len;
    if (word.len >= 8)
        return (struct ends){in_lower_case(bytes_at(start, 8)), in_lower_case(bytes_at(end - 8, 8))};
    if (word.len >= 4)
        return (struct ends){in_lower_case(bytes_at(start, 4) | bytes_at(end - 4, 4) << 32)};
    return (struct ends){in_lower_case(bytes_at(start, 1) | bytes_at(start + word.len / 2, 1) << 8 |
                                       bytes_at(end - 1, 1) << 16)};
}

/* The slot of `word`, or the free one where it belongs. */
static inline uint16_t *slot_of(const struct word_table *table, struct slice word, struct ends ends)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = ((ends.head + word.len) * odd ^ ends.tail) * odd >> (64 - SLOT_BITS);; at++) {
        uint16_t *slot = &table->slots[at % SLOTS];
        const struct word_entry *e = &table->entries[*slot];
        if (!*slot || (e->ends.head == ends.head && e->ends.tail == ends.tail && e->len == word.len &&
                       (word.len <= sizeof(ends) || slice_equal_nocase(word, slice_at(e->text, e->len)))))
            return slot;
    }
}

void word_table_fill(struct word_table *table)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!table->filled) {
        table->slots = must_alloc(SLOTS * sizeof(*table->slots));
        table->entries = must_alloc((MAX_WORDS + 1) * sizeof(*table->entries));
        table->fill(table);
        table->filled = true;
    }
    pthread_mutex_unlock(&lock);
}

uint32_t word_table_search(const struct word_table *table, struct slice word)
{
    return table->entries[*slot_of(table, word, ends_of(word))].value;
}

uint32_t *word_table_put(struct word_table *table, struct slice word)
{
    assert(word.len && table->count < MAX_WORDS);
    struct ends ends = ends_of(word);
    uint16_t *slot = slot_of(table, word, ends);
    if (!*slot) {
        table->sketches[sketch_of(word) / 64] |= UINT64_C(1) << sketch_of(word) % 64;
        *slot = (uint16_t)++table->count;
        table->entries[*slot] = (struct word_entry){ends, word.ptr, (uint32_t)word.len};
    }
    return &table->entries[*slot].value;
}

void word_table_mark(struct word_table *table, const char *words, uint32_t bits)
{
    for (struct slice rest = slice_of(words); rest.len;)
        *word_table_put(table, slice_cut(&rest, ' ')) |= bits;
}
