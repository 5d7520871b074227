#include "redact/containers/deltas.h"

#include "core/base/utf8.h"
#include "redact/containers/content.h"

enum { LONGEST_FRAGMENT = 32, LONGEST_MEAN_TOKEN = 12 };

struct piece {
    struct node *node, *holder;
};

struct deltas {
    LIST(struct piece) pieces;
    size_t bytes;
    struct node *whole;
    bool apart;
};

struct deltas *deltas_new(struct tree *t)
{
    return arena_new(t->arena, struct deltas);
}

/* Turns rising offsets in a node's text into offsets in its rewritten text. */
struct shift {
    const struct node *node;
    size_t edits_passed, old_at, new_at;
};

/* A replacement is cut where its original was, and the last of its pieces takes what is left. */
static size_t shifted(struct shift *s, size_t at)
{
    for (; s->edits_passed < s->node->edits.count; s->edits_passed++) {
        const struct edit *edit = &s->node->edits.items[s->edits_passed];
        if (at <= edit->span.start)
            break;
        size_t start = s->new_at + (edit->span.start - s->old_at);
        if (at < edit->span.end)
            return start + utf8_head(edit->text, at - edit->span.start).len;
        s->old_at = edit->span.end;
        s->new_at = start + edit->text.len;
    }
    return s->new_at + (at - s->old_at);
}

static bool is_raw_value(struct knowledge *k, struct slice fragment)
{
    if (fragment.len < 2 || fragment.len >= LONGEST_FRAGMENT || !knowledge_may_hold(k, fragment))
        return false;
    struct value *v = knowledge_find(k, FAMILY_WORD, fragment);
    if (!v)
        v = knowledge_find(k, FAMILY_WHOLE, fragment);
    return v && !value_is_surrogate(v);
}

/* Whether a cut inside a word leaves a raw value on either side: " ava" of " available". */
static bool cut_exposes(struct knowledge *k, struct slice text, size_t previous_cut, size_t cut)
{
    if (!glyph_extends_word(glyph_before(text, cut)) || !glyph_extends_word(glyph_at(text, cut)))
        return false;
    size_t start = cut, end = cut;
    while (start > previous_cut && cut - start < LONGEST_FRAGMENT &&
           glyph_extends_word(glyph_before(text, start)))
        start -= glyph_before(text, start).len;
    while (end - cut < LONGEST_FRAGMENT && glyph_extends_word(glyph_at(text, end)))
        end += glyph_at(text, end).len;
    bool after_escape = byte_at(text, start - 1) == '\\'; /* the "n" of "\n", in a tool's arguments */
    return is_raw_value(k, slice_between(text, start, cut)) ||
           is_raw_value(k, slice_between(text, cut, end)) ||
           (after_escape && is_raw_value(k, slice_between(text, start + 1, cut)));
}

static struct slice without_mentions(struct tree *t, struct slice text)
{
    struct node *alone = arena_new(t->arena, struct node);
    alone->text = text;
    return tree_rewrite(t, alone, t->arena);
}

static void cut_again(struct tree *t, struct node *first_asked)
{
    struct deltas *d = first_asked->state;
    struct slice text = tree_rewrite(t, d->whole, t->arena);
    struct shift shift = {d->whole};
    size_t old_end = 0, start = 0;
    EACH (piece, d->pieces) {
        struct node *node = piece->node;
        old_end += node->text.len;
        size_t end = max_size(start, shifted(&shift, old_end));
        while (!d->apart && end > start && cut_exposes(t->k, text, start, end))
            end += glyph_at(text, end).len;
        struct slice now = slice_between(text, start, end);
        if (d->apart && slice_equal(now, node->text))
            now = without_mentions(t, now);
        if (!slice_equal(now, node->text))
            *list_push(t->arena, &node->edits) = (struct edit){{0, node->text.len}, now};
        node->settled = true;
        start = end;
    }
}

struct node *deltas_add(struct tree *t, struct deltas *d, struct slice text, struct node *holder)
{
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = text, .settle = cut_again, .state = d};
    *list_push(t->arena, &d->pieces) = (struct piece){node, holder};
    d->bytes += text.len;
    return node;
}

static void read_joined(struct tree *t, struct deltas *d, enum role role)
{
    struct buffer joined = {.ptr = arena_bytes(t->arena, d->bytes), .capacity = d->bytes};
    EACH (piece, d->pieces)
        buffer_add(&joined, piece->node->text);
    d->whole = tree_read(t, buffer_slice(&joined), role);
    EACH (piece, d->pieces)
        piece->holder->uninspectable |= d->whole->uninspectable;
}

void deltas_read(struct tree *t, struct deltas *d)
{
    read_joined(t, d, ROLE_TEXT);
}

void deltas_read_apart(struct tree *t, struct deltas *d, enum role role)
{
    d->apart = true;
    read_joined(t, d, role);
}

/* Joining whole messages would run their words together, and so hide a name at the end of one. */
static bool are_tokens(const struct deltas *d, bool in_chat)
{
    size_t spaced_seams = 0, capital_seams = 0;
    for (size_t i = 1; i < d->pieces.count; i++) {
        struct slice before = d->pieces.items[i - 1].node->text, after = d->pieces.items[i].node->text;
        spaced_seams += byte_at(before, before.len - 1) == ' ' || byte_at(after, 0) == ' ';
        capital_seams += glyph_is_letter(glyph_before(before, before.len)) && glyph_at(after, 0).upper;
    }
    if (spaced_seams > capital_seams)
        return true;
    return !in_chat && d->pieces.count > 1 && capital_seams * 4 < d->pieces.count &&
           d->bytes <= d->pieces.count * LONGEST_MEAN_TOKEN;
}

void deltas_read_if_tokens(struct tree *t, struct deltas *d, enum role role, bool in_chat)
{
    if (are_tokens(d, in_chat)) {
        deltas_read(t, d);
        return;
    }
    EACH (piece, d->pieces) {
        struct node *node = piece->node;
        *node = (struct node){.text = node->text, .is_container = true};
        node_adopt(t, node, tree_read(t, node->text, role));
        piece->holder->uninspectable |= node->uninspectable;
    }
}
