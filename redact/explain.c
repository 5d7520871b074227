#include "redact/explain.h"

#include "redact/rules/ruling.h"

static void explain_node(const struct node *node, size_t offset, bool exact,
                         const struct explainer *explainer);

/* How far the overrides of a node, which are in order, have been reported. */
struct overridden {
    size_t next;
    const char *reach;
};

/* Reports what users' rules did up to `until`. */
static void explain_overrides(const struct node *node, size_t offset, bool exact, const char *until,
                              struct overridden *done, const struct explainer *explainer)
{
    for (; node->ruled && done->next < node->ruled->overrides.count; done->next++) {
        const struct override *override = &node->ruled->overrides.items[done->next];
        struct slice raw = override->part.raw;
        if (raw.ptr > until)
            return;
        if (done->reach && raw.ptr + raw.len <= done->reach)
            continue;
        done->reach = raw.ptr + raw.len;
        size_t at = offset + (exact ? (size_t)(raw.ptr - node->text.ptr) : 0);
        if (override->action == ACTION_REPLACE)
            explain_node(override->part.node, at, false, explainer);
        else if (override->part.node->edits.count)
            explainer->on_finding(
                explainer->user,
                &(struct explanation){at, "value", "your rule",
                                      override->action == ACTION_MASK ? S(MASK) : S("(dropped)")});
    }
}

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
    struct overridden done = {0};
    EACH (part, node->parts) {
        explain_overrides(node, offset, exact, part->raw.ptr, &done, explainer);
        if (done.reach && part->raw.ptr + part->raw.len <= done.reach)
            continue;
        bool is_verbatim = part->node && slice_equal(part->raw, part->node->text);
        /* Each piece of a stream points to the whole joined text. */
        if (!part->node || part->node->edits.count == 0 || (part->node == previous && !is_verbatim))
            continue;
        previous = part->node;
        size_t within = (uintptr_t)part->raw.ptr - (uintptr_t)node->text.ptr;
        bool lies_within = exact && within < node->text.len;
        explain_node(part->node, offset + (lies_within ? within : 0), lies_within && is_verbatim, explainer);
    }
    explain_overrides(node, offset, exact, node->text.ptr + node->text.len, &done, explainer);
}

void explain_tree(const struct node *root, const struct explainer *explainer)
{
    explain_node(root, 0, true, explainer);
}
