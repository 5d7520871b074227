/* Finds known values in text, whatever their letter case and whatever separates their words. */
#pragma once

#include "redact/words.h"

/* A zeroed trie is an empty one. */
struct trie {
    bool by_shape; /* all letters are alike, and so are all digits */
    struct trie_node *root;
    uint64_t openings[8]; /* a bit for the first two symbols of each key: spares most words a walk */
};

/* Takes the place of the item of an equal key. */
void trie_put(struct arena *arena, struct trie *trie, struct slice key, void *item);

struct trie_walk {
    const struct trie *trie;
    const struct trie_node *node;
    struct slice text;
    size_t at;
    unsigned gaps;
};

static inline uint32_t trie_symbol(const struct trie *trie, struct glyph g)
{
    return !trie->by_shape ? g.folded : g.class == GLYPH_DIGIT ? '0' : 'a';
}

static inline uint32_t trie_opening(const struct trie *trie, struct glyph first, struct glyph second)
{
    return (trie_symbol(trie, first) * 37 + trie_symbol(trie, second)) % (8 * sizeof(trie->openings));
}

static inline struct trie_walk trie_walk_from(const struct trie *trie, struct slice text, size_t start)
{
    struct trie_walk walk = {trie, trie->root, text, start};
    if (is_alnum(byte_at(text, start)) && is_alnum(byte_at(text, start + 1))) {
        uint32_t opening = trie_opening(trie, glyph_at(text, start), glyph_at(text, start + 1));
        if (!(trie->openings[opening / 64] >> opening % 64 & 1))
            walk.node = NULL;
    }
    return walk;
}

/* The item of the next longer key that fits and ends where a word does, at `walk->at`; or NULL. */
void *trie_next(struct trie_walk *walk);
