#include "core/wire/graphql.h"

static bool is_word_byte(char c)
{
    return is_alnum(c) || c == '_' || c == '-' || c == '+' || c == '.';
}

static void skip_ignored(struct slice *rest)
{
    for (bool in_comment = false; rest->len; *rest = slice_from(*rest, 1)) {
        char c = rest->ptr[0];
        in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
        if (!in_comment && !is_space(c) && c != ',')
            return;
    }
}

/* 0 if the string never ends. A block string has one escape only. */
static size_t string_length(struct slice text)
{
    bool is_block = slice_starts_with(text, S("\"\"\""));
    struct slice quote = is_block ? S("\"\"\"") : S("\""), escape = is_block ? S("\\\"\"\"") : S("\\");
    for (size_t at = quote.len; at < text.len; at++) {
        if (slice_starts_with(slice_from(text, at), quote))
            return at + quote.len;
        if (slice_starts_with(slice_from(text, at), escape))
            at += quote.len;
    }
    return 0;
}

/* Empty at the end, and at what is no token, which then stays in `rest`. */
static struct slice next_token(struct slice *rest)
{
    skip_ignored(rest);
    size_t len = 0;
    if (slice_starts_with(*rest, S("\"")))
        len = string_length(*rest);
    else if (slice_starts_with(*rest, S("...")))
        len = 3;
    else if (rest->len && slice_find_byte(S("!$&():=@[]{|}"), rest->ptr[0]) != NOT_FOUND)
        len = 1;
    else
        while (len < rest->len && is_word_byte(rest->ptr[len]) &&
               !slice_starts_with(slice_from(*rest, len), S("...")))
            len++;
    struct slice token = slice_head(*rest, len);
    *rest = slice_from(*rest, len);
    return token;
}

static bool is_name(struct slice token)
{
    return token.len && (is_alpha(token.ptr[0]) || token.ptr[0] == '_');
}

static void write_token(struct buffer *out, struct slice token)
{
    char last = (char)(out->len ? out->ptr[out->len - 1] : ' ');
    if ((is_word_byte(last) || last == '"') && (is_word_byte(token.ptr[0]) || token.ptr[0] == '"'))
        buffer_add_byte(out, ' ');
    buffer_add(out, token);
}

struct definition {
    struct slice keyword, name;
    struct slice selections; /* from just inside their brace */
};

/* Takes one operation or fragment off `rest`. */
static bool read_definition(struct slice *rest, struct buffer *out, struct definition *d)
{
    struct slice ahead = *rest, first = next_token(&ahead), second = next_token(&ahead);
    bool is_shorthand = slice_equal(first, S("{"));
    *d = (struct definition){is_shorthand ? S("query") : first,
                             !is_shorthand && is_name(second) ? second : S("")};
    if (!slice_is_one_of(d->keyword, "query mutation subscription fragment"))
        return false;
    size_t depth = 0;
    for (struct slice token; (token = next_token(rest)).len;) {
        write_token(out, token);
        char c = token.ptr[0];
        if (c == '{' && depth == 0)
            d->selections = *rest;
        if (c == '{' || c == '(')
            depth++;
        else if ((c == '}' || c == ')') && depth-- == 0)
            return false;
        if (c == '}' && depth == 0)
            return true;
    }
    return false;
}

static void name_after(struct graphql_document *document, struct definition d)
{
    struct slice key = next_token(&d.selections);
    struct slice field = slice_equal(next_token(&d.selections), S(":")) ? next_token(&d.selections) : key;
    document->first_key = is_name(key) ? key : S("");
    document->name = d.name.len ? d.name : is_name(field) ? field : d.keyword;
}

/* Those of inline fragments too. Returns whether a named fragment may bring in more. */
static bool add_fields(struct arena *arena, slice_list *fields, struct slice selections)
{
    bool spreads = false, is_inline = false;
    size_t depth = 0, fragments = 0;
    for (struct slice token, last = {0}; (token = next_token(&selections)).len; last = token) {
        struct slice ahead = selections, next = next_token(&ahead);
        char c = token.ptr[0];
        if (depth) {
            depth = depth + (c == '{' || c == '(') - (c == '}' || c == ')');
        } else if (c == '{' && is_inline) {
            is_inline = false;
            fragments++;
        } else if (c == '{' || c == '(') {
            depth++;
        } else if (c == '}' && fragments-- == 0) {
            break;
        } else if (slice_equal(token, S("..."))) {
            is_inline = !is_name(next) || slice_equal(next, S("on"));
            spreads = spreads || !is_inline;
        } else if (is_name(token) && !is_inline && !slice_is_one_of(last, "@ ...") &&
                   !slice_equal(next, S(":"))) {
            *list_push(arena, fields) = token;
        }
    }
    return spreads;
}

struct graphql_document graphql_read(struct arena *arena, struct slice text, struct slice chosen)
{
    struct graphql_document document = {.only_queries = true};
    AUTO_BUFFER struct buffer canonical = {0};
    struct slice selections = {0};
    slice_list fragments = {0};
    text = slice_without_bom(text);
    for (skip_ignored(&text); text.len; skip_ignored(&text)) {
        struct definition d;
        if (!read_definition(&text, &canonical, &d))
            return (struct graphql_document){0};
        if (slice_equal(d.keyword, S("fragment"))) {
            *list_push(arena, &fragments) = d.selections;
            continue;
        }
        document.only_queries = document.only_queries && slice_equal(d.keyword, S("query"));
        if (document.name.len == 0 || (chosen.len && slice_equal(d.name, chosen))) {
            name_after(&document, d);
            selections = d.selections;
        }
    }
    if (document.name.len == 0)
        return (struct graphql_document){0};
    if (add_fields(arena, &document.fields, selections))
        EACH (fragment, fragments)
            add_fields(arena, &document.fields, *fragment);
    document.canonical = buffer_move(&canonical, arena);
    return document;
}
