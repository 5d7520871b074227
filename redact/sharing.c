/* A text is read once in a case, and scanned once in many cases. */
#include "redact/memo.h"
#include "redact/rules/ruling.h"

enum { SHORTEST_COURSE_BYTES = 256 };

/* What is asked of a text: its node in a role, with or without JSON's escapes; or its field. */
enum question { ASK_NODE = 0, ASK_ESCAPED_NODE = ROLE_COUNT, ASK_FIELD = 2 * ROLE_COUNT };

struct known_text {
    struct fingerprint key;
    struct node *node;
};

/* The slot that holds `key`, or the free one where it belongs. */
static struct known_text *known_slot(const struct tree *t, struct fingerprint key)
{
    for (size_t at = key.low;; at++) {
        struct known_text *slot = &t->known.slots[at & (t->known.capacity - 1)];
        if (!slot->node || fingerprint_equal(slot->key, key))
            return slot;
    }
}

static struct node *known_node(const struct tree *t, struct fingerprint key)
{
    return t->known.count ? known_slot(t, key)->node : NULL;
}

static void share_node(struct tree *t, struct fingerprint key, struct node *node)
{
    enum { FIRST_CAPACITY = 64 };
    if (t->known.count * 2 >= t->known.capacity) {
        if (!has_room(t->k, 2 * t->known.capacity * sizeof(struct known_text)))
            return;
        const struct known_text *old = t->known.slots;
        size_t old_capacity = t->known.capacity;
        t->known.capacity = max_size(FIRST_CAPACITY, old_capacity * 2);
        t->known.slots = arena_array(t->arena, struct known_text, t->known.capacity);
        for (size_t i = 0; i < old_capacity; i++)
            if (old[i].node)
                *known_slot(t, old[i].key) = old[i];
    }
    struct known_text *slot = known_slot(t, key);
    t->known.count += !slot->node;
    *slot = (struct known_text){key, node};
}

/* In the order of a first reading, users' rules last: a value keeps the kind that it is first learned as. */
static struct node *new_leaf(struct tree *t, struct slice text, enum role role, const struct lesson *lessons,
                             size_t count)
{
    struct node *node = arena_new(t->arena, struct node);
    node->text = text;
    node->field.role = role;
    for (size_t i = 0; i < count; i++)
        scan_learn(&(struct scan){t->k, text, role, &node->findings, lessons[i].rule}, lessons[i].kind,
                   lessons[i].span);
    ruling_note_node(t, node);
    return node;
}

/* The detectors may look at what a value is known as, so a course holds only where all its values are new. */
static void note_course(struct tree *t, struct fingerprint key, const struct node *node,
                        uint64_t lessons_before)
{
    if (!t->memo || node->text.len < SHORTEST_COURSE_BYTES || node->findings.count > MAX_LESSONS)
        return;
    EACH (found, node->findings)
        if (found->value->first_lesson <= lessons_before)
            return;
    struct course *course = memo_course(t->memo, key);
    course->about = key;
    course->count = 0;
    EACH (found, node->findings)
        course->items[course->count++] = (struct lesson){found->span, found->value->kind, found->rule};
}

static struct node *repeat_course(struct tree *t, struct fingerprint key, struct slice text, enum role role)
{
    const struct course *course =
        t->memo && text.len >= SHORTEST_COURSE_BYTES ? memo_course(t->memo, key) : NULL;
    if (!course || !fingerprint_equal(course->about, key))
        return NULL;
    for (size_t i = 0; i < course->count; i++)
        if (knowledge_find(t->k, kinds[course->items[i].kind].family, span_text(text, course->items[i].span)))
            return NULL;
    return new_leaf(t, text, role, course->items, course->count);
}

/*
 * Most texts hold no other text, and teach in this case what they did in the last: mostly nothing. That is a
 * fact about the text alone, unless the case lists surrogates, the words are ours, or nesting may run out.
 */
static struct node *read_with_memo(struct tree *t, struct slice text, enum role role, struct fingerprint key)
{
    if (t->k->listed.count || t->k->reads_our_words || t->depth >= MAX_NESTING / 2)
        return tree_read_field(t, text, (struct field){role}, NULL);
    struct node *node =
        memo_recall(t->memo, key) ? new_leaf(t, text, role, NULL, 0) : repeat_course(t, key, text, role);
    if (node)
        return node;
    uint64_t lessons = t->k->lessons, bytes_read = t->bytes_read;
    node = tree_read_field(t, text, (struct field){role}, NULL);
    if (node->is_container || node->uninspectable || t->bytes_read != bytes_read + text.len ||
        t->k->lessons != lessons + node->findings.count)
        return node;
    if (node->findings.count)
        note_course(t, key, node, lessons);
    else
        memo_note(t->memo, key, true);
    return node;
}

struct node *tree_read(struct tree *t, struct slice text, enum role role)
{
    struct fingerprint key = fingerprint_of(text, ASK_NODE + role);
    struct node *node = known_node(t, key);
    if (node)
        return node;
    if (!has_room(t->k, 0))
        return tree_leave_unread(t, text);
    node = read_with_memo(t, text, role, key);
    share_node(t, key, node);
    if (role == ROLE_LABEL)
        *list_push(t->arena, &t->labels) = node;
    return node;
}

struct node *tree_read_escaped(struct tree *t, struct slice raw, enum role role)
{
    if (slice_find_byte(raw, '\\') == NOT_FOUND)
        return tree_read(t, raw, role);
    struct fingerprint key = fingerprint_of(raw, ASK_ESCAPED_NODE + role);
    struct node *node = known_node(t, key);
    if (!node && !has_room(t->k, raw.len))
        return tree_leave_unread(t, raw);
    if (!node) {
        node = tree_read(t, encoding_decode(t->arena, ENCODING_JSON, raw), role);
        share_node(t, key, node);
    }
    return node;
}

struct field tree_field_named(struct tree *t, struct slice name, enum subject within)
{
    struct fingerprint key = fingerprint_of(name, ASK_FIELD + within);
    unsigned answer = memo_recall(t->memo, key);
    if (answer)
        return (struct field){(answer - 1) % ROLE_COUNT, (answer - 1) / ROLE_COUNT};
    struct field field = field_named(name, within);
    memo_note(t->memo, key, 1 + field.role + field.subject * ROLE_COUNT);
    return field;
}
