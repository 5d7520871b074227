/* What a rule does to a value, and how that takes the place of the built-in edits. */
#include "redact/rules/ruling.h"

/* Longer text is replaced in pieces, since each known value is looked for at every word. */
enum { WORDS_PER_PIECE = 16, MAX_TAUGHT_BYTES = 256 };

static struct node *plain_node(struct ruling *r, struct slice text)
{
    struct node *node = arena_new(r->tree->arena, struct node);
    node->text = text;
    ruling_note_node(r->tree, node);
    return node;
}

static struct node *read_as_id(struct ruling *r, struct slice text)
{
    struct node *node = plain_node(r, text);
    struct scan scan = {.k = r->tree->k, .text = text, .findings = &node->findings, .rule = "your rule"};
    for (struct span word = {0}; next_word(text, &word);) {
        struct span piece = word;
        for (int i = 1; i < WORDS_PER_PIECE && next_word(text, &word); i++)
            piece.end = word.end;
        scan_learn(&scan, KIND_IDENTIFIER, piece);
        word = piece;
    }
    return node;
}

static bool holds_surrogate(struct ruling *r, const struct node *node)
{
    finding_list mentions = {0};
    scan_for_mentions(&(struct scan){r->tree->k, node->text, node->field.role, &mentions});
    EACH (found, mentions)
        if (value_is_surrogate(found->value))
            return true;
    return false;
}

/* A value that is not of its rule's kind still goes, as an id. */
static struct node *read_replaced(struct ruling *r, struct slice text, enum role role)
{
    if (role == ROLE_TEXT)
        return read_as_id(r, text);
    const struct value *known = knowledge_find(r->tree->k, FAMILY_WHOLE, text);
    if (value_is_surrogate(known) && known->kind == KIND_IDENTIFIER)
        return read_as_id(r, text);
    struct node *node = tree_read_field(r->tree, text, (struct field){role}, NULL);
    bool is_of_kind = node->findings.count || (!node->is_container && holds_surrogate(r, node));
    return is_of_kind && !node->uninspectable ? node : read_as_id(r, text);
}

size_t first_part_within(const struct node *node, struct slice raw)
{
    size_t low = 0, high = node->parts.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (node->parts.items[middle].raw.ptr < raw.ptr)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The node that the built-in rules read from just this stretch, or NULL. */
static struct node *built_in_reading(const struct node *node, struct slice raw)
{
    size_t index = first_part_within(node, raw);
    return index < node->parts.count && lies_within(node->parts.items[index].raw, raw)
               ? node->parts.items[index].node
               : NULL;
}

/* A masked or dropped value gets a surrogate wherever else it stands, unless it may be an ordinary word. */
static void teach_withheld(struct ruling *r, const struct node *node, struct slice raw, struct slice text)
{
    const struct node *read = built_in_reading(node, raw);
    size_t words = 0;
    if (text.len > MAX_TAUGHT_BYTES || is_any_of(byte_at(text, 0), "{[") || (read && read->findings.count))
        return;
    for (struct span word = {0}; next_word(text, &word);)
        words++;
    if (words >= 3 || count_digits(text))
        read_as_id(r, text);
}

static void add_override(struct ruling *r, struct node *node, enum action action, struct part part)
{
    struct ruled *ruled = ruled_of(r->tree, node);
    *list_push(r->tree->arena, &ruled->overrides) = (struct override){action, part};
}

void override_with(struct ruling *r, struct node *node, enum action action, struct slice raw,
                   struct slice text)
{
    struct node *fixed = arena_new(r->tree->arena, struct node);
    *fixed = (struct node){.text = raw, .settled = true};
    if (!slice_equal(raw, text))
        node_replace(r->tree, fixed, raw, text);
    add_override(r, node, action, (struct part){.raw = raw, .node = fixed});
}

static bool is_kept_literal(const struct ruling *r, struct slice text)
{
    struct trie_walk walk = trie_walk_from(&r->rules->kept, text, 0);
    while (trie_next(&walk))
        if (walk.at == text.len)
            return true;
    return false;
}

static bool may_hold_address(struct slice text)
{
    return text.len > MAX_TAUGHT_BYTES || slice_contains(text, S("@")) || slice_contains(text, S("%40")) ||
           slice_contains(text, S("\\u0040")) || slice_contains(text, S("&#"));
}

void override_value(struct ruling *r, struct node *node, const struct rule *rule, struct part value,
                    const char *quotes)
{
    if (value.raw.len == 0)
        return;
    struct arena *arena = r->tree->arena;
    struct slice text = encoding_decode(arena, value.encoding, value.raw);
    if (rule->action != ACTION_KEEP && rule->role != ROLE_EMAIL && may_hold_address(text))
        r->tree->k->c->address_hidden = true;
    r->making_override = true;
    if (rule->action == ACTION_KEEP || (rule->action == ACTION_REPLACE && is_kept_literal(r, text))) {
        *list_push(arena, &r->kept) = text;
        override_with(r, node, ACTION_KEEP, value.raw, value.raw);
    } else if (rule->action == ACTION_REPLACE) {
        value.node = read_replaced(r, text, rule->role);
        add_override(r, node, ACTION_REPLACE, value);
    } else if (!slice_equal(text, S(MASK))) {
        teach_withheld(r, node, value.raw, text);
        ++*(rule->action == ACTION_MASK ? &r->masked : &r->dropped);
        /* Digits alone may be a JSON number, which has to stay one. */
        bool may_be_number = rule->pattern && digits_end(node->text, 0) == node->text.len;
        if (may_be_number)
            override_with(r, node, rule->action, node->text, S("0"));
        else if (rule->action == ACTION_MASK)
            override_with(r, node, ACTION_MASK, value.raw,
                          arena_printf(arena, "%s" MASK "%s", quotes, quotes));
        else
            override_with(r, node, ACTION_DROP, value.raw, S(""));
    }
    r->making_override = false;
}

static int compare_overrides(const void *left, const void *right)
{
    const struct override *a = left, *b = right;
    if (a->part.raw.ptr != b->part.raw.ptr)
        return a->part.raw.ptr < b->part.raw.ptr ? -1 : 1;
    return a->part.raw.len != b->part.raw.len ? (a->part.raw.len > b->part.raw.len ? -1 : 1)
                                              : (int)b->action - (int)a->action;
}

static int compare_edits(const void *left, const void *right)
{
    const struct edit *a = left, *b = right;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    return a->span.end != b->span.end ? (a->span.end > b->span.end ? -1 : 1)
                                      : slice_compare(a->text, b->text);
}

static void remove_overridden_edits(struct node *node)
{
    const struct ruled *ruled = node->ruled;
    size_t next = 0, staying = 0;
    const char *reach = node->text.ptr;
    EACH (edit, node->edits) {
        struct slice old = span_text(node->text, edit->span);
        for (; next < ruled->overrides.count && ruled->overrides.items[next].part.raw.ptr <= old.ptr;
             next++) {
            struct slice raw = ruled->overrides.items[next].part.raw;
            reach = raw.ptr + raw.len > reach ? raw.ptr + raw.len : reach;
        }
        if (next == 0 || old.ptr + old.len > reach)
            node->edits.items[staying++] = *edit;
    }
    node->edits.count = staying;
}

/* Of two edits that overlap, the second keeps what the first leaves, so that no byte of either survives. */
static void untangle_edits(struct node *node)
{
    if (node->edits.count > 1)
        qsort(node->edits.items, node->edits.count, sizeof(struct edit), compare_edits);
    size_t covered = 0, staying = 0;
    EACH (edit, node->edits) {
        if (edit->span.start < covered && edit->span.end <= covered)
            continue;
        edit->span.start = max_size(edit->span.start, covered);
        covered = edit->span.end;
        node->edits.items[staying++] = *edit;
    }
    node->edits.count = staying;
}

/* An email address that a rule treats as an id must still leave its tags, or its owner could not be found. */
static void list_built_in_findings(struct tree *t, const struct node *read)
{
    if (read)
        EACH (found, read->findings)
            if (!value_is_surrogate(found->value))
                knowledge_replace(t->k, found->value, span_text(read->text, found->span));
}

void ruling_settle(struct tree *t, struct node *node)
{
    struct ruled *ruled = node->ruled;
    if (!ruled || ruled->overrides.count == 0)
        return;
    qsort(ruled->overrides.items, ruled->overrides.count, sizeof(struct override), compare_overrides);
    remove_overridden_edits(node);
    EACH (override, ruled->overrides) {
        if (override->action == ACTION_REPLACE)
            list_built_in_findings(t, built_in_reading(node, override->part.raw));
        if (node_changes(t, override->part.node))
            node_lift_edits(t, node, &override->part);
    }
    untangle_edits(node);
}
