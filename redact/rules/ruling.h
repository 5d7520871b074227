/*
 * Users' rules at work on one case. The tree is read as it would be without them, so that even a dropped
 * field teaches. Rules then lay overrides on stretches of its nodes, which take the place of the built-in
 * edits there.
 */
#pragma once

#include "redact/rules/rules.h"
#include "redact/tree.h"

/* A stretch of a node that has names in it: a JSON bracket, or one field. */
struct named {
    enum site site;
    struct slice name;  /* decoded; empty for a bracket */
    struct slice whole; /* what a drop removes */
    struct part value;  /* without a node */
};

struct override {
    enum action action;
    struct part part; /* its node has the edits */
};

/* What the rules know of a node. */
struct ruled {
    const struct message *read_for, *taught_for; /* requests */
    LIST(struct named) named;
    LIST(struct override) overrides;
    struct header *header; /* if the node is the value of one */
    bool is_root, has_parent, under_keep, exposed;
    bool withholding_known, withholds;
};

struct ruling {
    const struct rules *rules;
    struct tree *tree;
    const struct message *request; /* of the exchange being read or taught from */
    LIST(struct node *) nodes;
    struct map limited; /* the values that limited rules selected where they hold */
    bool teaching, making_override;
    slice_list kept;
    uint64_t masked, dropped;
};

/* While the tree is read. Each does nothing if there are no rules. */

void ruling_note_node(struct tree *t, struct node *node);
void ruling_note_json(struct tree *t, struct node *node, struct slice bracket);
void ruling_note_field(struct tree *t, struct node *node, struct named field);
/* For XML, multipart and tables, where a drop empties the value and leaves its name. */
void ruling_note_value(struct tree *t, struct node *node, struct slice name, struct slice raw,
                       enum encoding encoding);
/* `whole` is "name=value". */
void ruling_note_form_field(struct tree *t, struct node *node, struct slice name, struct slice whole,
                            struct slice value);
/* A node of its own for a value whose name stands outside its text. `header` may be NULL. */
struct node *ruling_wrap(struct tree *t, struct node *value, struct slice name, struct header *header);

/* Once it is read, in this order. */

/* For each text of an exchange. */
void ruling_teach(struct ruling *r, struct node *root, const struct message *request);
/* A header that is dropped is left without a name. */
void ruling_apply(struct ruling *r);
/* Lays the overrides on the edits of a node that has just settled. */
void ruling_settle(struct tree *t, struct node *node);
/* Whether a rule masked or dropped anything in it. */
bool ruling_withholds(struct ruling *r, struct node *node);

/* Between the files of this folder. */

struct ruled *ruled_of(struct tree *t, struct node *node);
/* Finds the named values of a node that rules select, and teaches or overrides them. */
void select_named_values(struct ruling *r, struct node *node);
/* Does what the rule says to a stretch of the node. A mask is written between `quotes`. */
void override_value(struct ruling *r, struct node *node, const struct rule *rule, struct part value,
                    const char *quotes);
void override_with(struct ruling *r, struct node *node, enum action action, struct slice raw,
                   struct slice text);
/* The parts of a container that lie within `raw` start at this index. */
size_t first_part_within(const struct node *node, struct slice raw);

static inline bool lies_within(struct slice inner, struct slice outer)
{
    return inner.ptr >= outer.ptr && inner.ptr + inner.len <= outer.ptr + outer.len;
}
