#include "redact/trie.h"

/* A walk starts at each word, so a limit on the words in one keeps matching linear. */
enum { MAX_GAPS = 96, MAX_GAP_BYTES = 5 };

struct trie_node {
    struct trie_node *child, *sibling;
    void *item;
    uint32_t symbol;
};

static struct trie_node *child_of(const struct trie_node *node, uint32_t symbol)
{
    struct trie_node *child = node->child;
    while (child && child->symbol != symbol)
        child = child->sibling;
    return child;
}

void trie_put(struct arena *arena, struct trie *trie, struct slice key, void *item)
{
    enum { MAX_KEY_BYTES = 8192 };
    if (key.len > MAX_KEY_BYTES)
        return;
    if (!trie->root)
        trie->root = arena_new(arena, struct trie_node);
    struct glyph first = glyph_at(key, 0);
    uint32_t opening = trie_opening(trie, first, glyph_at(key, first.len));
    trie->openings[opening / 64] |= UINT64_C(1) << opening % 64;
    struct trie_node *node = trie->root;
    for (size_t at = 0; at < key.len;) {
        struct glyph g = glyph_at(key, at);
        at += g.len;
        struct trie_node *child = child_of(node, trie_symbol(trie, g));
        if (!child) {
            child = arena_new(arena, struct trie_node);
            *child = (struct trie_node){.sibling = node->child, .symbol = trie_symbol(trie, g)};
            node->child = child;
        }
        node = child;
    }
    node->item = item;
}

void *trie_next(struct trie_walk *w)
{
    size_t gap = 0;
    while (w->node && w->at < w->text.len && gap <= MAX_GAP_BYTES && w->gaps <= MAX_GAPS) {
        struct glyph g = glyph_at(w->text, w->at);
        w->at += g.len;
        w->gaps += g.class == GLYPH_UNSPACED || (g.class == GLYPH_SEPARATOR && gap == 0);
        if (g.class == GLYPH_SEPARATOR) {
            gap += g.len;
            continue;
        }
        gap = 0;
        if (g.class != GLYPH_ACCENT)
            w->node = child_of(w->node, trie_symbol(w->trie, g));
        if (w->node && w->node->item &&
            (g.class == GLYPH_UNSPACED || !glyph_extends_word(glyph_at(w->text, w->at))))
            return w->node->item;
    }
    w->node = NULL;
    return NULL;
}
