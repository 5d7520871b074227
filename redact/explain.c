#include "redact/explain.h"

/* `exact` says that the node's text stands as it is at `offset`, and not in some encoding. */
static void explain_node(const struct node *node, size_t offset, bool exact,
                         const struct explainer *explainer)
{
    EACH (edit, node->edits) {
        if (!edit->finding)
            continue;
        struct explanation found = {offset + (exact ? edit->span.start : 0),
                                    kinds[edit->finding->value->kind].name, edit->finding->rule, edit->text};
        explainer->on_finding(explainer->user, &found);
    }
    if (node->inner)
        explain_node(node->inner, offset, false, explainer);
    const struct node *previous = NULL;
    EACH (part, node->parts) {
        bool is_verbatim = part->node && slice_equal(part->raw, part->node->text);
        /* Each piece of a stream points to the whole joined text. */
        if (!part->node || part->node->edits.count == 0 || (part->node == previous && !is_verbatim))
            continue;
        previous = part->node;
        size_t within = (uintptr_t)part->raw.ptr - (uintptr_t)node->text.ptr;
        bool lies_within = exact && within < node->text.len;
        explain_node(part->node, offset + (lies_within ? within : 0), lies_within && is_verbatim, explainer);
    }
}

void explain_tree(const struct node *root, const struct explainer *explainer)
{
    explain_node(root, 0, true, explainer);
}
