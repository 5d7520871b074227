#include "redact/rules/ruling.h"

struct ruled *ruled_of(struct tree *t, struct node *node)
{
    if (!node->ruled) {
        node->ruled = arena_new(t->arena, struct ruled);
        node->ruled->read_for = t->ruling->request;
        *list_push(t->arena, &t->ruling->nodes) = node;
    }
    return node->ruled;
}

static void keep_literals(struct ruling *r, struct node *node)
{
    static const struct rule keep = {ACTION_KEEP};
    for (struct span word = {0}; r->rules->kept.root && next_word(node->text, &word);)
        for (struct trie_walk walk = trie_walk_from(&r->rules->kept, node->text, word.start);
             trie_next(&walk);)
            override_value(r, node, &keep, (struct part){slice_between(node->text, word.start, walk.at)}, "");
}

void ruling_note_node(struct tree *t, struct node *node)
{
    struct ruling *r = t->ruling;
    if (!r)
        return;
    ruled_of(t, node);
    if (node->is_container || r->making_override)
        return;
    keep_literals(r, node);
    EACH (rule, r->rules->patterns) {
        span_list found = {0};
        if (!pattern_find_all(rule->pattern, node->text, t->arena, &found)) {
            node->uninspectable = true;
            return;
        }
        EACH (span, found)
            override_value(r, node, rule, (struct part){span_text(node->text, *span)}, "");
    }
}

void ruling_note_field(struct tree *t, struct node *node, struct named field)
{
    if (!t->ruling || t->ruling->making_override)
        return;
    struct ruled *ruled = ruled_of(t, node);
    *list_push(t->arena, &ruled->named) = field;
}

void ruling_note_json(struct tree *t, struct node *node, struct slice bracket)
{
    ruling_note_field(t, node, (struct named){.site = SITE_JSON, .whole = bracket});
}

void ruling_note_value(struct tree *t, struct node *node, struct slice name, struct slice raw,
                       enum encoding encoding)
{
    if (name.len && raw.len)
        ruling_note_field(t, node, (struct named){SITE_FORM, name, raw, {raw, encoding}});
}

void ruling_note_form_field(struct tree *t, struct node *node, struct slice name, struct slice whole,
                            struct slice value)
{
    if (!t->ruling)
        return;
    size_t start = (size_t)(whole.ptr - node->text.ptr), end = start + whole.len;
    if (byte_at(node->text, end) == '&')
        end++;
    else if (is_any_of(byte_at(node->text, start - 1), "&?"))
        start--;
    struct part part = {value, slice_contains(value, S("@")) ? ENCODING_PERCENT : ENCODING_FORM};
    ruling_note_field(t, node, (struct named){SITE_FORM, name, slice_between(node->text, start, end), part});
}

struct node *ruling_wrap(struct tree *t, struct node *value, struct slice name, struct header *header)
{
    if (!t->ruling)
        return value;
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = value->text, .is_container = true};
    part_attach(t, node, node->text, ENCODING_NONE, value);
    struct part part = {node->text};
    if (!header && part.raw.len > 1 && part.raw.ptr[0] == '"' && slice_ends_with(part.raw, S("\"")))
        part = (struct part){slice_between(part.raw, 1, part.raw.len - 1), ENCODING_JSON};
    ruling_note_field(t, node, (struct named){header ? SITE_HEADER : SITE_ANY, name, node->text, part});
    node->ruled->header = header;
    return node;
}

static void teach_from(struct ruling *r, struct node *node)
{
    if (!node || ruled_of(r->tree, node)->taught_for == r->request)
        return;
    node->ruled->taught_for = r->request;
    select_named_values(r, node);
    EACH (part, node->parts)
        teach_from(r, part->node);
}

static void teach(struct ruling *r, struct node *root, const struct message *request)
{
    if (!r->rules->has_limits || !request)
        return;
    r->teaching = true;
    r->request = request;
    teach_from(r, root);
    r->teaching = false;
}

void ruling_teach(struct ruling *r, struct node *root, const struct message *request)
{
    if (!root)
        return;
    struct ruled *ruled = ruled_of(r->tree, root);
    ruled->is_root = ruled->exposed = true;
    teach(r, root, request);
}

/* Whether `raw` is kept. Its callers go through a node in order, and `*next` follows them. */
static bool is_kept(const struct node *node, struct slice raw, size_t *next)
{
    for (; *next < node->ruled->overrides.count; ++*next) {
        const struct override *override = &node->ruled->overrides.items[*next];
        struct slice kept = override->part.raw;
        if (override->action == ACTION_KEEP && kept.ptr + kept.len >= raw.ptr + raw.len)
            return lies_within(raw, kept);
    }
    return false;
}

/* Equal texts share a node, so one may be both under a kept field and exposed elsewhere. */
static void mark_parts(struct ruling *r, struct node *node, bool under_keep)
{
    size_t next = 0;
    EACH (part, node->parts) {
        if (!part->node)
            continue;
        struct ruled *ruled = ruled_of(r->tree, part->node);
        bool kept = under_keep || is_kept(node, part->raw, &next);
        bool *mark = kept ? &ruled->under_keep : &ruled->exposed;
        if (!*mark) {
            *mark = true;
            mark_parts(r, part->node, kept);
        }
    }
}

static void sort_findings(const struct node *node, struct map *kept, struct map *personal)
{
    size_t next = 0;
    bool all_kept = node->ruled->under_keep && !node->ruled->exposed;
    EACH (found, node->findings) {
        bool stays = all_kept || is_kept(node, span_text(node->text, found->span), &next);
        map_put(stays ? kept : personal, found->value->canonical, found->value);
    }
}

/* What only kept text has taught is not personal: "Air" stays everywhere if "Acme Air" is kept. */
static void forget_kept_values(struct ruling *r)
{
    for (size_t i = 0; i < r->nodes.count; i++)
        if (r->nodes.items[i]->ruled->is_root || !r->nodes.items[i]->ruled->has_parent)
            mark_parts(r, r->nodes.items[i], false);
    AUTO_MAP struct map kept = {0}, personal = {0};
    EACH (node, r->nodes)
        sort_findings(*node, &kept, &personal);
    const struct map_entry *entry;
    for (size_t cursor = 0; (entry = map_next(&kept, &cursor));) {
        struct value *v = entry->value;
        if (!v->surrogate && !map_get(&personal, entry->key))
            v->surrogate = v;
    }
}

void ruling_apply(struct ruling *r)
{
    /* The joined deltas of a stream are no part of any text. */
    for (size_t i = 0; i < r->nodes.count; i++)
        teach(r, r->nodes.items[i], r->nodes.items[i]->ruled->read_for);
    for (size_t i = 0; i < r->nodes.count; i++) {
        struct node *node = r->nodes.items[i];
        select_named_values(r, node);
        EACH (part, node->parts)
            if (part->node)
                ruled_of(r->tree, part->node)->has_parent = true;
    }
    if (r->kept.count)
        forget_kept_values(r);
}

bool ruling_withholds(struct ruling *r, struct node *node)
{
    struct ruled *ruled = ruled_of(r->tree, node);
    if (!ruled->withholding_known) {
        ruled->withholding_known = true;
        EACH (override, ruled->overrides)
            ruled->withholds |= override->action != ACTION_REPLACE && override->part.node->edits.count;
        EACH (part, node->parts)
            ruled->withholds |= part->node && ruling_withholds(r, part->node);
    }
    return ruled->withholds;
}
