/* Finds known values in text, whatever their letter case and whatever separates their words. */
#pragma once

#include "redact/words.h"

/* A zeroed trie is an empty one. */
struct trie {
    bool by_shape; /* all letters are alike, and so are all digits */
    struct trie_node *root;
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

static inline struct trie_walk trie_walk_from(const struct trie *trie, struct slice text, size_t start)
{
    return (struct trie_walk){trie, trie->root, text, start};
}

/* The item of the next longer key that fits and ends where a word does, at `walk->at`; or NULL. */
void *trie_next(struct trie_walk *walk);
