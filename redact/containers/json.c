/*
 * JSON, read with more patience than a parser has: cut off, malformed, set in prose or printed by Python,
 * it still gives its field names and escapes. Whatever is not punctuation becomes a part.
 */
#include "core/base/json.h"
#include "redact/containers/content.h"
#include "redact/containers/deltas.h"
#include "redact/containers/repeats.h"
#include "redact/rules/ruling.h"

#define SPACE " \t\r\n"

enum { SHORTEST_REPEATING_BODY = 1024 };

struct json_reader {
    struct tree *t;
    struct node *node;
    struct slice text;
    size_t at;
    const struct claim *claims; /* those still to come */
    size_t claim_count;
    bool may_repeat;
    size_t own_nodes; /* parts whose node is made for that one place, and counted there */
};

/* What is known of the object or array being read. */
struct frame {
    struct field field; /* its own */
    struct field next;  /* of the value that comes next */
    struct slice key;   /* of that value */
    struct slice own_key;
    struct field described; /* in {"name": "email", "value": ...}, what the name says of the value */
    size_t bare_name;       /* the part that waits to learn whose name it is, or NOT_FOUND */
    enum role bare_name_role;
};

static size_t skip_space(struct slice text, size_t at)
{
    while (at < text.len && is_space(text.ptr[at]))
        at++;
    return at;
}

static bool ends_bare_text(char c)
{
    return c == '"' || c == '{' || c == '}' || c == '[' || c == ']';
}

static size_t string_end(struct slice text, size_t at, char quote)
{
    while (at < text.len) {
        if (quote == '"')
            at += json_plain_span(slice_from(text, at));
        if (byte_at(text, at) == quote)
            return at;
        at += byte_at(text, at) == '\\' ? 2 : 1;
    }
    return text.len;
}

/* A comma ends a number or `true`, but not a sentence that stands where a value should. */
static size_t bare_end(struct slice text, size_t at, bool may_be_key)
{
    bool spaced = false;
    for (; at < text.len && !ends_bare_text(text.ptr[at]); at++) {
        char c = text.ptr[at];
        if (c == ':' && may_be_key && !spaced && byte_at(text, at + 1) != '/')
            break;
        if (c == ',' && (!spaced || is_any_of(byte_at(text, skip_space(text, at + 1)), "\"'{[")))
            break;
        spaced |= c == ' ';
    }
    return at;
}

static void note_key(struct json_reader *r, struct frame *f, struct node *key)
{
    f->key = key->text;
    f->next = field_of_key(r->t, key, f->field.subject);
    if (f->described.role && slice_equal_nocase(key->text, S("value")))
        f->next = f->described;
    f->bare_name_role = role_of_bare_name(f->bare_name_role, f->next.role);
}

struct slice json_bracket(struct slice text)
{
    size_t depth = 0;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at];
        if (c == '"')
            at = string_end(text, at + 1, c);
        else if (c == '{' || c == '[')
            depth++;
        else if ((c == '}' || c == ']') && --depth == 0)
            return slice_head(text, at + 1);
    }
    return text;
}

/* The claim on the value at `start`, which is then a part; or NULL. */
static const struct claim *take_claim(struct json_reader *r, const char *start, enum encoding encoding)
{
    if (r->claim_count == 0 || r->claims->raw.ptr != start)
        return NULL;
    part_attach(r->t, r->node, r->claims->raw, encoding, r->claims->node);
    r->claim_count--;
    return r->claims++;
}

/* Takes the bracket that comes next, if it has a reader of its own. */
static bool take_bracket(struct json_reader *r, const struct frame *f)
{
    struct slice rest = slice_from(r->text, r->at);
    const struct claim *claim = take_claim(r, rest.ptr, ENCODING_NONE);
    if (claim) {
        r->at += claim->raw.len;
        return true;
    }
    if (!is_logprobs_key(f->key))
        return false;
    struct slice raw = json_bracket(rest);
    part_attach(r->t, r->node, raw, ENCODING_NONE, tree_read_as(r->t, raw, SUBJECT_UNKNOWN, open_logprobs));
    r->own_nodes++;
    r->at += raw.len;
    return true;
}

bool describes_sibling(struct slice key)
{
    return key.len <= 6 && slice_is_one_of(key, "name key field label system");
}

static void add_string(struct json_reader *r, struct frame *f, struct slice raw)
{
    if (take_claim(r, raw.ptr, ENCODING_JSON))
        return;
    struct node *coded = read_base64_field(r->t, raw, f->key, f->own_key);
    if (coded) {
        part_attach(r->t, r->node, raw, ENCODING_JSON, coded);
        r->own_nodes++;
        return;
    }
    size_t part = part_reserve(r->t, r->node, raw, ENCODING_JSON);
    if (f->next.role == ROLE_BARE_NAME && f->bare_name == NOT_FOUND)
        f->bare_name = part;
    else
        part_read(r->t, r->node, part, f->next.role);
    if (describes_sibling(f->key))
        f->described = tree_field_named(r->t, raw, SUBJECT_UNKNOWN);
}

/* Only the whole part of a number is read, so that whatever replaces it leaves a number. */
static void add_bare_value(struct json_reader *r, const struct frame *f, struct slice raw)
{
    enum role role = f->next.role;
    size_t start = raw.ptr[0] == '-', end = digits_end(raw, start);
    if (end > start && (end == raw.len || skip_any_of(raw, end, ".0123456789eE+-") == raw.len) &&
        byte_at(raw, end) != '-') {
        bool is_zero = end - start == 1 && raw.ptr[start] == '0';
        if (!role && end - start >= SHORTEST_PERSONAL_NUMBER && names_quantity(f->key))
            role = ROLE_LABEL;
        if (end - start >= SHORTEST_PERSONAL_NUMBER || (role > ROLE_LABEL && !is_zero))
            part_add(r->t, r->node, slice_between(raw, start, end), ENCODING_NONE, role);
    } else if (!slice_is_one_of(raw, "null true false")) {
        part_add(r->t, r->node, raw, ENCODING_NONE, role);
    }
}

static void read_token(struct json_reader *r, struct frame *f, bool in_object)
{
    char first = r->text.ptr[r->at];
    bool quoted = first == '"' || first == '\'';
    size_t start = r->at + quoted;
    size_t end =
        quoted ? string_end(r->text, start, first) : bare_end(r->text, start, in_object && !f->key.ptr);
    struct slice raw = slice_between(r->text, start, end);
    r->at = skip_space(r->text, min_size(end + quoted, r->text.len));
    if (in_object && byte_at(r->text, r->at) == ':') {
        note_key(r, f, part_add(r->t, r->node, raw, quoted ? ENCODING_JSON : ENCODING_NONE, ROLE_SCRAP));
        return;
    }
    if (quoted)
        add_string(r, f, raw);
    else
        add_bare_value(r, f, slice_trim(raw));
}

static void read_inner_brackets(struct json_reader *r, const struct bracket_setting *setting);

/* False if the text ends before the bracket does. */
static bool read_brackets(struct json_reader *r, struct field field, struct slice key, unsigned depth)
{
    bool is_object = r->text.ptr[r->at++] == '{';
    struct frame f = {.field = field,
                      .own_key = key,
                      .next = is_object ? (struct field){0} : field,
                      .bare_name = NOT_FOUND};
    r->node->uninspectable |= depth == JSON_MAX_DEPTH;
    bool closed = false;
    while (!closed && r->at < r->text.len && !r->node->uninspectable) {
        char c = r->text.ptr[r->at];
        if (c == '{' || c == '[') {
            if (!take_bracket(r, &f))
                read_inner_brackets(r, &(struct bracket_setting){f.next, is_object ? f.key : key, depth + 1});
        } else if (c == '}' || c == ']') {
            r->at++;
            closed = true;
        } else if (c == ',' || c == ':' || is_space(c)) {
            r->at++;
            if (c == ',' && is_object) {
                f.next = (struct field){0};
                f.key = (struct slice){0};
            }
        } else {
            read_token(r, &f, is_object);
        }
    }
    if (f.bare_name != NOT_FOUND)
        part_read(r->t, r->node, f.bare_name, f.bare_name_role ? f.bare_name_role : ROLE_BARE_NAME);
    return closed;
}

static void read_inner_brackets(struct json_reader *r, const struct bracket_setting *setting)
{
    bool may_repeat = r->may_repeat && setting->depth <= MAX_REPEAT_DEPTH;
    size_t start = r->at, first_part = r->node->parts.count, own_nodes = r->own_nodes;
    struct node *repeated = may_repeat ? repeat_find(r->t, slice_from(r->text, start), setting) : NULL;
    if (repeated) {
        r->at += repeated->text.len;
        part_attach(r->t, r->node, slice_between(r->text, start, r->at), ENCODING_NONE, repeated);
    } else if (read_brackets(r, setting->field, setting->key, setting->depth) && may_repeat &&
               r->own_nodes == own_nodes && !r->node->uninspectable) {
        repeat_note(r->t, slice_between(r->text, start, r->at), setting, r->node, first_part);
    }
}

/* Where the next object, or array of strings or objects, starts; or the end. */
static size_t find_json(struct slice text, size_t at)
{
    for (; at < text.len; at++) {
        if (text.ptr[at] != '{' && text.ptr[at] != '[')
            continue;
        size_t inside = skip_any_of(text, at, "[" SPACE);
        bool is_object = byte_at(text, inside) == '{';
        size_t first = is_object ? skip_space(text, inside + 1) : inside;
        if (is_any_of(byte_at(text, first), "\"'"))
            return at;
        at = inside > at ? inside - 1 : at;
    }
    return text.len;
}

static void read_text(struct json_reader r)
{
    while (r.at < r.text.len && !r.node->uninspectable) {
        size_t start = find_json(r.text, r.at);
        if (start > r.at)
            part_add(r.t, r.node, slice_between(r.text, r.at, start), ENCODING_NONE, r.node->field.role);
        r.at = start;
        if (start < r.text.len)
            read_brackets(&r, r.node->field, S(""), 0);
        ruling_note_json(r.t, r.node, slice_between(r.text, start, r.at));
    }
    r.node->uninspectable |= r.claim_count > 0; /* two readers disagree on where a delta is */
}

void add_json_parts(struct tree *t, struct node *node, struct slice text, const struct claim *claims,
                    size_t count)
{
    read_text((struct json_reader){t, node, text, .claims = claims, .claim_count = count});
}

bool open_json(struct tree *t, struct node *node)
{
    if (find_json(node->text, 0) == node->text.len)
        return false;
    /* Users' rules look for values among the parts of the body itself. */
    bool may_repeat = t->depth == 1 && node->text.len >= SHORTEST_REPEATING_BODY && !t->ruling;
    read_text((struct json_reader){t, node, node->text, .may_repeat = may_repeat});
    return true;
}

bool open_quoted_string(struct tree *t, struct node *node)
{
    struct slice text = slice_trim(node->text);
    if (byte_at(text, 0) != '"' || string_end(text, 1, '"') != text.len - 1)
        return false;
    part_add(t, node, slice_between(text, 1, text.len - 1), ENCODING_JSON, node->field.role);
    return true;
}

/* A JSON string by itself, or a piece of one in a log line; but not the path "C:\users\tom". */
bool open_backslash_escapes(struct tree *t, struct node *node)
{
    struct slice rest = node->text;
    bool is_string = slice_starts_with(rest, S("\""));
    for (size_t at; (at = slice_find_byte(rest, '\\')) != NOT_FOUND; rest = slice_from(rest, at + 1)) {
        uint32_t code_point;
        size_t len = json_read_escape(slice_from(rest, at), &code_point);
        if (len && (is_string || len > 2 || is_any_of((char)code_point, "\"\\/") ||
                    !is_lower(byte_at(rest, at + 2)))) {
            part_add(t, node, node->text, ENCODING_JSON, node->field.role);
            return true;
        }
    }
    return false;
}
