/* A stored scenario, in which `last_name: absent` names nobody. */
#include "redact/tree.h"

/* Reads a copy that has null for each such word. Its edits fit the original, since nothing has moved. */
bool open_scenario(struct tree *t, struct node *node)
{
    static const struct {
        struct slice word, blank;
    } keywords[] = {{S_INIT(":\"absent\""), S_INIT(":null    ")},
                    {S_INIT(":\"present\""), S_INIT(":null     ")}};
    char *copy = arena_bytes(t->arena, node->text.len);
    memcpy(copy, node->text.ptr, node->text.len);
    for (size_t at = 0; at < node->text.len; at++)
        for (size_t i = 0; i < COUNT_OF(keywords); i++)
            if (slice_starts_with(slice_from(node->text, at), keywords[i].word))
                memcpy(copy + at, keywords[i].blank.ptr, keywords[i].blank.len);
    part_attach(t, node, node->text, ENCODING_NONE, tree_read(t, slice_at(copy, node->text.len), ROLE_TEXT));
    return true;
}
