/* URLs, request targets and forms. */
#include "core/wire/url.h"
#include "redact/ids/ids.h"
#include "redact/rules/ruling.h"

enum { SHORTEST_KEY = 16 };

static bool has_space(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (is_space(text.ptr[i]))
            return true;
    return false;
}

static void add_field(struct tree *t, struct node *node, struct slice value, enum subject subject)
{
    struct slice whole = value, name = slice_cut(&value, '=');
    struct node *key = part_add(t, node, name, ENCODING_FORM, ROLE_SCRAP);
    enum role role = field_of_key(t, key, subject).role;
    /* Too common in JSON to mean anything there, but this is how URLs carry API keys and OAuth grants. */
    if (value.len >= SHORTEST_KEY && slice_is_one_of(name, "key code"))
        role = ROLE_SECRET;
    /* A client that leaves "@" or the padding of base64 as it is has left "+" too. */
    bool plus_is_literal = slice_contains(value, S("@")) || slice_ends_with(value, S("="));
    if (value.len)
        part_add(t, node, value,
                 encoding_in_charset(plus_is_literal ? ENCODING_PERCENT : ENCODING_FORM, value), role);
    ruling_note_form_field(t, node, key->text, whole, value);
}

static void add_fields(struct tree *t, struct node *node, struct slice fields, enum subject subject)
{
    while (fields.len && !node->uninspectable)
        add_field(t, node, slice_cut(&fields, '&'), subject);
}

static void add_target(struct tree *t, struct node *node, struct slice target)
{
    struct slice query = slice_cut(&target, '#');
    struct slice path = slice_cut(&query, '?');
    /* Each part must be smaller than the whole, or reading would never end. */
    if (slice_skip(&path, S("/")) || path.len)
        part_add(t, node, path, encoding_in_charset(ENCODING_PERCENT, path), ROLE_TEXT);
    add_fields(t, node, query, query.len ? subject_of_path(path) : SUBJECT_UNKNOWN);
    add_fields(t, node, target, SUBJECT_UNKNOWN);
}

bool open_target(struct tree *t, struct node *node)
{
    struct slice text = slice_trim(node->text);
    if (!slice_starts_with(text, S("/")) || byte_at(text, 1) == '/' || has_space(text))
        return false;
    add_target(t, node, text);
    return true;
}

static inline size_t span_without(struct slice text, const char *enders)
{
    size_t len = 0;
    while (len < text.len && !is_any_of(text.ptr[len], enders))
        len++;
    return len;
}

/* `url` starts after the "://". */
static void add_url(struct tree *t, struct node *node, struct slice url)
{
    struct slice host = slice_head(url, span_without(url, "/?#"));
    struct slice target = slice_from(url, host.len);
    size_t at_sign = slice_find_last_byte(host, '@');
    if (at_sign != NOT_FOUND) {
        struct slice password = slice_head(host, at_sign);
        part_add(t, node, slice_cut(&password, ':'), ENCODING_PERCENT, ROLE_SECRET);
        part_add(t, node, password, ENCODING_PERCENT, ROLE_SECRET);
        host = slice_from(host, at_sign + 1);
    }
    /* Replay finds a call by its host, so an address stays here. */
    part_add(t, node, host, ENCODING_NONE, is_ip_literal(host) ? ROLE_LABEL : ROLE_SCRAP);
    add_target(t, node, target);
}

bool open_urls(struct tree *t, struct node *node)
{
    struct slice rest = node->text;
    for (size_t at; !node->uninspectable && (at = slice_find(rest, S("://"))) != NOT_FOUND;) {
        part_add(t, node, slice_head(rest, at), ENCODING_NONE, node->field.role);
        rest = slice_from(rest, at + 3);
        struct slice url = slice_head(rest, span_without(rest, " \t\r\n\"<>\\"));
        add_url(t, node, url);
        rest = slice_from(rest, url.len);
    }
    if (rest.len == node->text.len)
        return false;
    part_add(t, node, rest, ENCODING_NONE, node->field.role);
    return true;
}

bool open_contact_uri(struct tree *t, struct node *node)
{
    struct slice query = node->text, scheme = slice_cut(&query, ':');
    if (!slice_is_one_of(scheme, "mailto tel sms callto") || has_space(query))
        return false;
    part_add(t, node, slice_cut(&query, '?'), ENCODING_PERCENT,
             slice_equal_nocase(scheme, S("mailto")) ? ROLE_EMAIL : ROLE_PHONE);
    add_fields(t, node, query, SUBJECT_UNKNOWN);
    return true;
}

/* Clients that are told no media type call any body a form, JSON included. */
bool open_form(struct tree *t, struct node *node)
{
    if (is_any_of(byte_at(slice_trim(node->text), 0), "{[<") || !slice_contains(node->text, S("=")))
        return false;
    add_fields(t, node, slice_trim(node->text), node->field.subject);
    return true;
}

bool open_likely_form(struct tree *t, struct node *node)
{
    struct slice text = slice_trim(node->text);
    size_t name = 0;
    while (is_alnum(byte_at(text, name)) || is_any_of(byte_at(text, name), "_-.[]%"))
        name++;
    bool has_value =
        name > 0 && byte_at(text, name) == '=' && name + 1 < text.len && text.ptr[name + 1] != '=';
    bool has_more =
        slice_contains(text, S("&")) || slice_contains(text, S("%")) || slice_contains(text, S("+"));
    return has_value && has_more && !has_space(text) && open_form(t, node);
}

bool open_percent_escapes(struct tree *t, struct node *node)
{
    if (!encoding_has_escape(ENCODING_PERCENT, node->text))
        return false;
    part_add(t, node, node->text, ENCODING_PERCENT, node->field.role);
    return true;
}
