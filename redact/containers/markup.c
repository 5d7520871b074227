/*
 * XML and HTML, read with patience: what is not a tag is text. The names of elements, attributes and form
 * inputs give roles, and text that inline tags cut up is joined.
 */
#include "redact/containers/deltas.h"
#include "redact/rules/ruling.h"

#define SPACE " \t\r\n"
#define INLINE_ELEMENTS "a abbr b bdi code em font i mark s small span strong sub sup u wbr"
#define EMPTY_ELEMENTS "area base br col embed hr img input link meta source track wbr"

enum { MAX_OPEN_ELEMENTS = 64, LONGEST_NAME = 128 };

struct tag {
    struct slice name, attributes;
    bool is_end, is_empty, has_values;
    size_t len;
};

struct attribute {
    struct slice name, value;
    bool has_value;
};

struct element {
    struct slice name;
    struct field field;
    size_t bare_name; /* the part that waits to learn whose name it is, or NOT_FOUND */
    enum role bare_name_role;
};

struct markup_reader {
    struct tree *t;
    struct node *node;
    struct map ended; /* the names that have an end tag */
    struct element open[MAX_OPEN_ELEMENTS];
    size_t depth;
    LIST(size_t) run; /* unread parts, which only inline tags separate */
    bool json_failed;
};

static size_t name_end(struct slice text, size_t start)
{
    size_t at = start;
    for (char c; at - start < LONGEST_NAME && (c = byte_at(text, at)); at++)
        if (!is_alpha(c) && c != '_' && (uint8_t)c < 0x80 &&
            (at == start || !(is_digit(c) || is_any_of(c, ":.-"))))
            break;
    return at;
}

/* No value may hold a "<", so a tag that fails is never scanned past the next one. */
static bool next_attribute(struct slice *rest, struct attribute *a)
{
    struct slice text = *rest;
    size_t start = skip_any_of(text, 0, SPACE), at = name_end(text, start);
    if (at == start)
        return false;
    size_t equals = skip_any_of(text, at, SPACE);
    *a = (struct attribute){slice_between(text, start, at), .has_value = byte_at(text, equals) == '='};
    if (a->has_value) {
        at = skip_any_of(text, equals + 1, SPACE);
        char quote = byte_at(text, at);
        bool quoted = quote == '"' || quote == '\'';
        const char *enders = quote == '"' ? "<\"" : quoted ? "<'" : "<>" SPACE;
        for (start = at += quoted; at < text.len && !is_any_of(text.ptr[at], enders);)
            at++;
        a->value = slice_between(text, start, at);
        at += quoted && byte_at(text, at) == quote;
    }
    *rest = slice_from(text, at);
    return true;
}

static bool parse_tag(struct slice text, struct tag *tag)
{
    *tag = (struct tag){.is_end = byte_at(text, 1) == '/'};
    size_t start = 1 + (size_t)tag->is_end, end = name_end(text, start);
    if (end == start)
        return false;
    tag->name = slice_between(text, start, end);
    struct slice rest = slice_from(text, end);
    for (struct attribute a; next_attribute(&rest, &a);)
        tag->has_values |= a.has_value;
    tag->attributes = slice_between(text, end, text.len - rest.len);
    rest = slice_from(rest, skip_any_of(rest, 0, SPACE));
    tag->is_empty = slice_skip(&rest, S("/"));
    tag->len = text.len - rest.len + 1;
    return slice_starts_with(rest, S(">"));
}

/* "<Ana Rossi>" in a chat log has the form of a tag, but nothing to confirm it. */
static bool is_confirmed(const struct markup_reader *r, const struct tag *tag)
{
    return tag->is_end || tag->is_empty || tag->has_values || map_get(&r->ended, tag->name) ||
           (!tag->attributes.len && slice_is_one_of(tag->name, "br hr p wbr"));
}

static size_t next_angle(struct slice text, size_t at)
{
    return min_size(at, text.len) +
           slice_head(slice_from(text, at), slice_find_byte(slice_from(text, at), '<')).len;
}

/* Notes the end tags, and returns whether there is any markup. */
static bool survey(struct markup_reader *r)
{
    struct slice text = r->node->text;
    bool found = false;
    struct tag tag;
    for (size_t at = 0; (at = next_angle(text, at)) < text.len; at++) {
        if (!parse_tag(slice_from(text, at), &tag))
            continue;
        if (tag.is_end)
            map_put(&r->ended, tag.name, r);
        found |= is_confirmed(r, &tag);
    }
    return found;
}

static void read_run(struct markup_reader *r)
{
    struct element *element = &r->open[r->depth], *parent = r->depth ? element - 1 : element;
    enum role role = element->field.role;
    if (r->run.count == 1 && role == ROLE_BARE_NAME && parent->bare_name == NOT_FOUND) {
        parent->bare_name = r->run.items[0];
    } else if (r->run.count == 1) {
        part_read(r->t, r->node, r->run.items[0], role);
    } else if (r->run.count) {
        struct deltas *pieces = deltas_new(r->t);
        EACH (index, r->run) {
            struct part *part = &r->node->parts.items[*index];
            part->node =
                deltas_add(r->t, pieces, encoding_decode(r->t->arena, part->encoding, part->raw), r->node);
        }
        deltas_read_apart(r->t, pieces, role);
    }
    r->run.count = 0;
}

static bool is_listed_name(struct knowledge *k, struct slice word)
{
    return word.len && k->listed.count && value_is_surrogate(knowledge_find_name(k, word));
}

/* In "<b>Name</b>Ana" and "<i>Ana</i><i>rossi</i>" the tags stand between words. */
static bool starts_new_word(struct knowledge *k, struct slice before, struct slice after)
{
    struct glyph last = glyph_before(before, before.len), first = glyph_at(after, 0);
    if (!glyph_extends_word(last) || !glyph_extends_word(first))
        return false;
    if (is_listed_name(k, slice_from(before, letters_start(before, before.len))) ||
        is_listed_name(k, slice_head(after, letters_end(after, 0))))
        return true; /* joined to its neighbour, a surrogate would pass for a new name */
    struct slice tags = slice_at(before.ptr + before.len, (size_t)(after.ptr - before.ptr) - before.len);
    return (first.upper && !last.upper) || last.class != first.class || slice_contains(tags, S("><"));
}

/* Tells users' rules of a value in the open element, or in an attribute of `tag`. Only the innermost elements
 * count. */
static void note_for_rules(struct markup_reader *r, struct slice tag, struct slice attribute,
                           struct slice raw, enum encoding encoding)
{
    if (!r->t->ruling || !slice_trim(raw).len)
        return;
    AUTO_BUFFER struct buffer path = {0};
    for (size_t i = r->depth > MAX_RULE_STEPS ? r->depth - MAX_RULE_STEPS : 1; i <= r->depth + 2; i++) {
        struct slice name = i <= r->depth ? r->open[i].name : i == r->depth + 1 ? tag : attribute;
        name = slice_head(name, LONGEST_RULED_NAME);
        if (name.len)
            buffer_printf(&path, "%.*s.", FMT(slice_from(name, slice_find_last_byte(name, ':') + 1)));
    }
    ruling_note_value(r->t, r->node, arena_copy(r->t->arena, buffer_slice(&path)), raw, encoding);
}

static void add_text(struct markup_reader *r, struct slice raw, enum encoding encoding)
{
    if (!raw.len || (!r->run.count && !slice_trim(raw).len))
        return;
    if (r->run.count &&
        starts_new_word(r->t->k, r->node->parts.items[r->run.items[r->run.count - 1]].raw, raw))
        read_run(r);
    note_for_rules(r, S(""), S(""), raw, encoding);
    *list_push(r->t->arena, &r->run) = part_reserve(r->t, r->node, raw, encoding);
}

static void close_element(struct markup_reader *r)
{
    struct element *element = &r->open[r->depth];
    if (element->bare_name != NOT_FOUND)
        part_read(r->t, r->node, element->bare_name, element->bare_name_role);
    r->depth -= r->depth > 0;
}

static struct field field_of_name(struct markup_reader *r, struct slice name, enum subject within)
{
    name = slice_from(name, slice_find_last_byte(name, ':') + 1);
    return field_of_key(r->t, tree_read(r->t, name, ROLE_LABEL), within);
}

/* What <input name="surname"> or <input type="tel"> says of its value, and of the element's text. */
static enum role described_role(const struct tag *tag, enum subject within)
{
    enum role role = ROLE_TEXT;
    struct attribute a;
    for (struct slice rest = tag->attributes; role <= ROLE_LABEL && next_attribute(&rest, &a);) {
        bool is_input = slice_equal_nocase(tag->name, S("input"));
        if (slice_is_one_of(a.name, "name key field itemprop") ||
            (is_input && slice_is_one_of(a.name, "type id autocomplete")))
            role = field_named(a.value, within).role;
    }
    return slice_is_one_of(tag->name, "a button form select") ? ROLE_TEXT : role;
}

static void add_attributes(struct markup_reader *r, const struct tag *tag, struct field own,
                           enum role described)
{
    enum role bare_name = ROLE_TEXT;
    struct attribute a;
    for (struct slice rest = tag->attributes; next_attribute(&rest, &a);)
        bare_name = role_of_bare_name(bare_name, field_of_name(r, a.name, own.subject).role);
    for (struct slice rest = tag->attributes; next_attribute(&rest, &a);) {
        part_add(r->t, r->node, a.name, ENCODING_NONE, a.has_value ? ROLE_LABEL : ROLE_TEXT);
        note_for_rules(r, tag->name, a.name, a.value, ENCODING_MARKUP);
        enum role role = field_of_name(r, a.name, own.subject).role;
        if (slice_is_one_of(a.name, "value content"))
            role = described ? described : own.role;
        else if (slice_is_one_of(a.name, "class style type rel xmlns"))
            role = ROLE_LABEL;
        if (a.value.len)
            part_add(r->t, r->node, a.value, ENCODING_MARKUP, role == ROLE_BARE_NAME ? bare_name : role);
    }
}

static void read_end_tag(struct markup_reader *r, const struct tag *tag)
{
    size_t match = r->depth;
    while (match && !slice_equal_nocase(r->open[match].name, tag->name))
        match--;
    if (match || !slice_is_one_of(tag->name, INLINE_ELEMENTS))
        read_run(r);
    while (match && r->depth >= match)
        close_element(r);
}

static void read_tag(struct markup_reader *r, const struct tag *tag)
{
    enum subject within = r->open[r->depth].field.subject;
    struct field field = field_of_name(r, tag->name, within);
    enum role described = described_role(tag, within);
    part_add(r->t, r->node, tag->name, ENCODING_NONE, ROLE_LABEL);
    add_attributes(r, tag, field, described);
    if (tag->is_end) {
        read_end_tag(r, tag);
        return;
    }
    if (!described && slice_is_one_of(tag->name, INLINE_ELEMENTS))
        return;
    read_run(r);
    if (described || slice_equal_nocase(tag->name, S("value")))
        field.role = described ? described : r->open[r->depth].field.role;
    struct element *parent = &r->open[r->depth];
    parent->bare_name_role = role_of_bare_name(parent->bare_name_role, field.role);
    if (tag->is_empty || (!map_get(&r->ended, tag->name) && slice_is_one_of(tag->name, EMPTY_ELEMENTS)))
        return;
    if (r->depth == MAX_OPEN_ELEMENTS - 1) /* HTML may never end its <p> or <li> */
        close_element(r);
    r->open[++r->depth] = (struct element){tag->name, field, NOT_FOUND};
}

/* Takes what stands before `ender` as it is, and returns its length. */
static size_t add_verbatim(struct markup_reader *r, struct slice text, struct slice ender, enum role role)
{
    read_run(r);
    struct slice inside = slice_head(text, slice_find(text, ender));
    part_add(r->t, r->node, inside, ENCODING_NONE, role);
    return inside.len;
}

/* The length of the JSON that starts `text`, whose strings may hold tags of their own; or 0. */
static size_t json_length(struct markup_reader *r, struct slice text)
{
    size_t start = skip_any_of(text, 0, SPACE);
    if (r->json_failed || !is_any_of(byte_at(text, start), "{[") ||
        byte_at(text, skip_any_of(text, start, "{[" SPACE)) != '"')
        return 0;
    size_t end = start + json_bracket(slice_from(text, start)).len;
    r->json_failed = !slice_starts_with(slice_from(text, skip_any_of(text, end, SPACE)), S("</"));
    return r->json_failed ? 0 : end;
}

static const struct section {
    struct slice opener, ender;
    enum role role;
} sections[] = {
    {S_INIT("<![CDATA["), S_INIT("]]>"), ROLE_COUNT}, /* in the role of its element */
    {S_INIT("<!--"), S_INIT("-->"), ROLE_TEXT},
    {S_INIT("<?xml "), S_INIT("?>"), ROLE_LABEL},
};

/* A label is not searched for names, so one that is unclosed, or holds anything else, must be read as text.
 */
static bool is_declaration(struct slice text, const struct section *s)
{
    if (!slice_skip(&text, s->opener))
        return false;
    for (struct attribute a; next_attribute(&text, &a);)
        if (!slice_is_one_of(a.name, "version encoding standalone"))
            return false;
    return slice_starts_with(slice_from(text, skip_any_of(text, 0, SPACE)), s->ender);
}

/* Reads the markup at `at`, after the text from `*text_start`. Returns where to look next. */
static size_t read_markup(struct markup_reader *r, size_t *text_start, size_t at)
{
    struct slice rest = slice_from(r->node->text, at), before = slice_between(r->node->text, *text_start, at);
    for (const struct section *s = sections; s < sections + COUNT_OF(sections); s++) {
        if (s->role == ROLE_LABEL && !is_declaration(rest, s))
            continue;
        if (!slice_skip(&rest, s->opener))
            continue;
        add_text(r, before, ENCODING_MARKUP);
        enum role role = s->role == ROLE_COUNT ? r->open[r->depth].field.role : s->role;
        if (s->role == ROLE_COUNT)
            note_for_rules(r, S(""), S(""), slice_head(rest, slice_find(rest, s->ender)), ENCODING_NONE);
        return *text_start = at + s->opener.len + add_verbatim(r, rest, s->ender, role) + s->ender.len;
    }
    struct tag tag;
    if (!parse_tag(rest, &tag) || !is_confirmed(r, &tag))
        return at + 1;
    add_text(r, before, ENCODING_MARKUP);
    read_tag(r, &tag);
    rest = slice_from(rest, tag.len);
    *text_start = at + tag.len;
    if (!tag.is_end && !tag.is_empty && slice_equal(tag.name, S("script")))
        return *text_start += add_verbatim(r, rest, S("</script"), ROLE_TEXT);
    return *text_start + json_length(r, rest);
}

bool open_markup(struct tree *t, struct node *node)
{
    struct markup_reader r = {t, node, .open[0] = {.field = node->field, .bare_name = NOT_FOUND}};
    struct slice text = node->text;
    bool is_markup = survey(&r);
    if (is_markup) {
        size_t text_start = 0;
        for (size_t at = 0; !node->uninspectable && (at = next_angle(text, at)) < text.len;)
            at = read_markup(&r, &text_start, at);
        add_text(&r, slice_from(text, text_start), ENCODING_MARKUP);
        read_run(&r);
        for (size_t open = r.depth + 1; open; open--)
            close_element(&r);
    }
    map_free(&r.ended);
    return is_markup;
}

/* A document, as against prose or JSON with some tags in it. */
bool open_markup_document(struct tree *t, struct node *node)
{
    return slice_starts_with(slice_trim(slice_without_bom(node->text)), S("<")) && open_markup(t, node);
}

bool open_entities(struct tree *t, struct node *node)
{
    if (!encoding_has_escape(ENCODING_MARKUP, node->text))
        return false;
    part_add(t, node, node->text, ENCODING_MARKUP, node->field.role);
    return true;
}
