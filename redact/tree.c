#include "redact/tree.h"

#include "core/base/utf8.h"
#include "redact/rules/ruling.h"

enum mark {
    BRACKET = 1 << 0,
    ANGLE = 1 << 1,
    SLASH = 1 << 2,
    BACKSLASH = 1 << 3,
    EQUALS = 1 << 4,
    PERCENT = 1 << 5,
    AMPERSAND = 1 << 6,
    COLON = 1 << 7,
    LINE = 1 << 8,
    QUOTE = 1 << 9,
    WIDE = 1 << 10,
};

/* Known by their content alone, so that a text is redacted alike wherever it is quoted. The first that fits
 * wins. */
static const struct {
    open_container *open;
    unsigned needs; /* marks, without which it is not tried */
} containers[] = {
    {open_marked_text, WIDE},
    {open_latin1, WIDE},
    {open_quoted_string, QUOTE},
    {open_mime, LINE | COLON},
    {open_likely_table, LINE},
    {open_markup_document, 0},
    {open_json, BRACKET},
    {open_markup, ANGLE},
    {open_encoded_words, EQUALS},
    {open_entities, AMPERSAND},
    {open_contact_uri, COLON},
    {open_base64_jpeg, SLASH},
    {open_target, SLASH},
    {open_likely_form, EQUALS},
    {open_urls, COLON | SLASH},
    {open_pattern_escapes, BACKSLASH},
    {open_backslash_escapes, BACKSLASH},
    {open_percent_escapes, PERCENT},
    {open_envelopes, 0},
    {open_base64_runs, 0},
};

/* A password or a cookie is one value, whatever it looks like. */
static bool is_opaque(const struct node *node)
{
    enum role role = node->field.role;
    bool is_json = slice_starts_with(node->text, S("{\"")) || slice_starts_with(node->text, S("[\""));
    return !is_json && (role == ROLE_SECRET || role == ROLE_AUTHORIZATION || role == ROLE_COOKIES ||
                        role == ROLE_SET_COOKIE || role == ROLE_PRIVATE_KEY);
}

static const uint16_t marks[256] = {
    ['{'] = BRACKET, ['['] = BRACKET,   ['<'] = ANGLE, ['/'] = SLASH, ['\\'] = BACKSLASH, ['='] = EQUALS,
    ['%'] = PERCENT, ['&'] = AMPERSAND, [':'] = COLON, ['\n'] = LINE, ['"'] = QUOTE,
};

static unsigned marks_in(struct slice text)
{
    unsigned found = 0, bits = 0;
    for (size_t i = 0; i < text.len; i++) {
        found |= marks[(uint8_t)text.ptr[i]];
        bits |= (uint8_t)text.ptr[i];
    }
    return found | (bits & 0x80 ? WIDE : 0);
}

/* Those of the `wanted` marks that a long text has. Each is a quick search of its own. */
static unsigned marks_among(struct slice text, unsigned wanted)
{
    unsigned found = wanted & WIDE && ascii_span(text) < text.len ? WIDE : 0;
    for (const char *c = "{[</\\=%&:\n\""; *c && wanted != found; c++)
        if (marks[(uint8_t)*c] & wanted & ~found && memchr(text.ptr, *c, text.len))
            found |= marks[(uint8_t)*c];
    return found;
}

static bool open_by_content(struct tree *t, struct node *node)
{
    enum { LONG_TEXT_BYTES = 256 };
    bool is_long = node->text.len >= LONG_TEXT_BYTES;
    unsigned found = is_long ? 0 : marks_in(node->text), unsought = is_long ? ~0U : 0;
    for (size_t i = 0; i < COUNT_OF(containers); i++) {
        unsigned needs = containers[i].needs;
        if (needs & unsought)
            found |= marks_among(node->text, needs & unsought);
        unsought &= ~needs;
        if ((needs & ~found) == 0 && containers[i].open(t, node))
            return true;
    }
    return false;
}

static struct scan scan_of(struct tree *t, struct node *node)
{
    return (struct scan){t->k, node->text, node->field.role, &node->findings};
}

struct node *tree_leave_unread(struct tree *t, struct slice text)
{
    t->unread.text = text;
    t->unread.uninspectable = true;
    return &t->unread;
}

struct node *tree_read_field(struct tree *t, struct slice text, struct field field, open_container *container)
{
    if (!has_room(t->k, 2 * text.len)) /* for what it decodes to */
        return tree_leave_unread(t, text);
    struct node *node = arena_new(t->arena, struct node);
    node->text = text;
    node->field = field;
    node->uninspectable = t->depth >= MAX_NESTING;
    if (node->uninspectable)
        return node;
    t->bytes_read += text.len;
    t->depth++;
    node->is_container = container && container(t, node);
    if (!node->is_container)
        node->is_container = is_opaque(node) ? open_envelopes(t, node) : open_by_content(t, node);
    t->depth--;
    if (!node->is_container) {
        struct scan scan = scan_of(t, node);
        scan_for_new_values(&scan);
    }
    node->uninspectable |= allowance.exceeded; /* which also keeps half a reading out of the memo */
    ruling_note_node(t, node);
    return node;
}

struct node *tree_read_plain(struct tree *t, struct slice text, enum role role)
{
    if (!has_room(t->k, 0))
        return tree_leave_unread(t, text);
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = text, .field = {role}};
    t->bytes_read += text.len;
    struct scan scan = scan_of(t, node);
    scan_for_new_values(&scan);
    return node;
}

struct node *tree_read_as(struct tree *t, struct slice text, enum subject subject, open_container *container)
{
    return tree_read_field(t, text, (struct field){ROLE_TEXT, subject}, container);
}

void tree_free(struct tree *t)
{
    map_free(&t->repeats);
}

/* Doubling would leave as much again behind in the arena, so a long list is sized by how far the text is
 * read. */
static void expect_more_parts(struct tree *t, struct node *parent, struct slice latest)
{
    size_t count = parent->parts.count, read = (uintptr_t)latest.ptr - (uintptr_t)parent->text.ptr;
    if (read == 0 || read > parent->text.len)
        return;
    size_t capacity = min_size(count * parent->text.len / read, MAX_PARTS + 1);
    capacity += capacity / 32;
    if (capacity < 2 * count || !has_room(t->k, capacity * sizeof(struct part)))
        return;
    parent->parts.items = memcpy(arena_bytes(t->arena, capacity * sizeof(struct part)), parent->parts.items,
                                 count * sizeof(struct part));
    parent->parts.capacity = capacity;
}

size_t part_reserve(struct tree *t, struct node *parent, struct slice raw, enum encoding encoding)
{
    parent->uninspectable |= parent->parts.count == MAX_PARTS;
    enum { MANY_PARTS = 256 * 1024 };
    if (parent->parts.count == parent->parts.capacity && parent->parts.count >= MANY_PARTS)
        expect_more_parts(t, parent, raw);
    if (parent->parts.count && !has_room_to_push(t->k, parent->parts)) {
        parent->uninspectable = true;
        parent->parts.count--;
    }
    *list_push(t->arena, &parent->parts) = (struct part){raw, encoding};
    return parent->parts.count - 1;
}

struct node *part_read(struct tree *t, struct node *parent, size_t index, enum role role)
{
    struct part *part = &parent->parts.items[index];
    struct node *node = part->encoding == ENCODING_JSON
                            ? tree_read_escaped(t, part->raw, role)
                            : tree_read(t, encoding_decode(t->arena, part->encoding, part->raw), role);
    part->node = node;
    parent->uninspectable |= node->uninspectable;
    return node;
}

struct node *part_add(struct tree *t, struct node *parent, struct slice raw, enum encoding encoding,
                      enum role role)
{
    return part_read(t, parent, part_reserve(t, parent, raw, encoding), role);
}

struct part *part_attach(struct tree *t, struct node *parent, struct slice raw, enum encoding encoding,
                         struct node *child)
{
    size_t index = part_reserve(t, parent, raw, encoding);
    parent->parts.items[index].node = child;
    parent->uninspectable |= child->uninspectable;
    return &parent->parts.items[index];
}

struct field field_of_key(struct tree *t, struct node *key, enum subject within)
{
    if (!key->field_within)
        key->field_within = arena_array(t->arena, struct field, SUBJECT_COUNT);
    if (!(key->subjects_asked >> within & 1))
        key->field_within[within] = tree_field_named(t, key->text, within);
    key->subjects_asked |= 1U << within;
    return key->field_within[within];
}

/* Things have no birthday, and seldom an email address, but they do have phones and streets. */
enum role role_of_bare_name(enum role so_far, enum role sibling)
{
    if (sibling == ROLE_BIRTH_DATE || sibling == ROLE_NAME || sibling == ROLE_EMAIL)
        return ROLE_NAME;
    bool may_be_person = sibling == ROLE_PHONE || sibling == ROLE_ADDRESS || sibling == ROLE_USERNAME;
    return may_be_person && !so_far ? ROLE_PERSON : so_far;
}

/* By position, the longer first, and then by kind, so that the order is the same everywhere. */
static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    if (a->span.end != b->span.end)
        return a->span.end > b->span.end ? -1 : 1;
    int stays = value_is_surrogate(b->value) - value_is_surrogate(a->value);
    return stays ? stays : (int)b->value->kind - (int)a->value->kind;
}

/* Whatever took the first letters of a credential must not save the rest of it. */
static void replace_rest(struct tree *t, struct node *node, const struct finding *found, size_t start)
{
    struct slice text = knowledge_replace(t->k, found->value, span_text(node->text, found->span));
    text = slice_from(text, min_size(start - found->span.start, text.len));
    *list_push(t->arena, &node->edits) = (struct edit){{start, found->span.end}, text, found};
}

static void settle_text(struct tree *t, struct node *node)
{
    struct scan scan = scan_of(t, node);
    if (t->k->has_any)
        scan_for_mentions(&scan);
    if (!has_room(t->k, node->findings.count * sizeof(struct finding))) /* which sorting takes */
        return;
    if (node->findings.count > 1)
        qsort(node->findings.items, node->findings.count, sizeof(struct finding), compare_findings);
    size_t covered = 0;
    bool in_surrogate = false;
    EACH (found, node->findings) {
        if (!has_room(t->k, 0) || !has_room_to_push(t->k, node->edits))
            return;
        /* A piece of a surrogate may look like a value of its own, and the last pass must not look for it. */
        found->value->kept |= in_surrogate && found->span.end <= covered;
        if (found->span.start < covered && found->span.end > covered &&
            found->value->kind == KIND_CREDENTIAL && !value_is_surrogate(found->value)) {
            replace_rest(t, node, found, covered);
            covered = found->span.end;
        }
        if (found->span.start < covered)
            continue;
        covered = found->span.end;
        in_surrogate = value_is_surrogate(found->value);
        if (in_surrogate)
            continue;
        struct slice text = knowledge_replace(t->k, found->value, span_text(node->text, found->span));
        *list_push(t->arena, &node->edits) = (struct edit){found->span, text, found};
    }
}

void node_replace(struct tree *t, struct node *node, struct slice old, struct slice text)
{
    size_t start = (size_t)(old.ptr - node->text.ptr);
    *list_push(t->arena, &node->edits) = (struct edit){{start, start + old.len}, arena_copy(t->arena, text)};
}

void node_lift_edits(struct tree *t, struct node *parent, const struct part *part)
{
    size_t base = (size_t)(part->raw.ptr - parent->text.ptr);
    size_t count = parent->edits.count + part->node->edits.count;
    if (!has_room(t->k, count > parent->edits.capacity ? 2 * count * sizeof(struct edit) : 0))
        return;
    if (part->encoding == ENCODING_NONE) {
        EACH (edit, part->node->edits)
            *list_push(t->arena, &parent->edits) =
                (struct edit){{base + edit->span.start, base + edit->span.end}, edit->text};
        return;
    }
    struct offset_map map = {part->encoding, part->raw};
    struct buffer *encoded = &t->k->scratch;
    EACH (edit, part->node->edits) {
        size_t start = raw_offset(&map, edit->span.start);
        size_t end = raw_offset(&map, edit->span.end);
        encoded->len = 0;
        encoding_write(encoded, part->encoding, edit->text, slice_between(part->raw, start, end));
        struct slice text = buffer_slice(encoded);
        text = slice_equal(text, edit->text) ? edit->text : arena_copy(t->arena, text);
        *list_push(t->arena, &parent->edits) = (struct edit){{base + start, base + end}, text};
    }
}

static void settle_parts(struct tree *t, struct node *node)
{
    EACH (part, node->parts)
        if (node_changes(t, part->node))
            node_lift_edits(t, node, part);
}

bool node_changes(struct tree *t, struct node *node)
{
    if (!node->settled && !allowance.exceeded) {
        node->settled = true;
        (node->settle ? node->settle : node->is_container ? settle_parts : settle_text)(t, node);
        ruling_settle(t, node);
    }
    return node->edits.count > 0;
}

size_t node_rewritten_len(const struct node *settled)
{
    size_t len = settled->text.len;
    EACH (edit, settled->edits)
        len = len + edit->text.len - (edit->span.end - edit->span.start);
    return len;
}

struct slice tree_rewrite(struct tree *t, struct node *node, struct arena *arena)
{
    if (!node_changes(t, node))
        return node->text;
    size_t len = node_rewritten_len(node);
    if (!has_room(t->k, len))
        return node->text;
    struct buffer out = {.ptr = arena_bytes(arena, len), .capacity = len};
    size_t copied = 0;
    EACH (edit, node->edits) {
        buffer_add(&out, slice_between(node->text, copied, edit->span.start));
        buffer_add(&out, edit->text);
        copied = edit->span.end;
    }
    buffer_add(&out, slice_from(node->text, copied));
    return buffer_slice(&out);
}
