#include "sink/tools/pattern.h"

#include "core/case/arguments.h"
#include "core/case/operation.h"
#include "core/wire/url.h"
#include "sink/contract/contract.h"

#define METHODS "GET HEAD POST PUT PATCH DELETE OPTIONS QUERY SMTP"

static struct slice take_word(struct slice *rest)
{
    size_t len = 0;
    *rest = slice_trim(*rest);
    while (len < rest->len && !is_space(rest->ptr[len]))
        len++;
    struct slice word = slice_head(*rest, len);
    *rest = slice_trim(slice_from(*rest, len));
    return word;
}

static bool is_capitals(struct slice word)
{
    for (size_t i = 0; i < word.len; i++)
        if (!is_upper(word.ptr[i]) && word.ptr[i] != '-')
            return false;
    return true;
}

static bool braces_pair_up(struct slice path)
{
    bool is_open = false;
    for (size_t i = 0; i < path.len; i++) {
        char c = path.ptr[i];
        if ((c == '}' && !is_open) || ((c == '{' || c == '/') && is_open))
            return false;
        is_open = c == '{' || (is_open && c != '}');
    }
    return !is_open;
}

static bool read_place(struct slice place, struct request_pattern *pattern, struct error *err)
{
    if (slice_starts_with_nocase(place, S("http://")) || slice_starts_with_nocase(place, S("https://")))
        place = slice_from(place, slice_find(place, S("//")) + 2);
    pattern->query = target_query(place);
    place = target_path(place);
    pattern->host = slice_head(place, slice_find_byte(place, '/'));
    pattern->path = slice_from(place, pattern->host.len);
    size_t stars = slice_find(pattern->path, S("**"));
    if (slice_contains(place, S("://")) || slice_contains(pattern->host, S("@")))
        return fail(err, "a match takes a plain host, or a URL that starts with http:// or https://");
    if (!braces_pair_up(pattern->host) || !braces_pair_up(pattern->path))
        return fail(err, "a brace in the match has no partner");
    if (stars != NOT_FOUND && (stars + 2 < pattern->path.len || pattern->path.ptr[stars - 1] != '/'))
        return fail(err, "** can only be the last segment of a path");
    return true;
}

static bool read_words(struct slice text, struct request_pattern *pattern, struct error *err)
{
    struct slice word = take_word(&text);
    /* Alone, "delete" and "query" are likelier to be tools. */
    if (slice_is_one_of(word, METHODS) && (text.len || is_capitals(word) || slice_is_one_of(word, "smtp"))) {
        pattern->method = word;
        word = take_word(&text);
    } else if (text.len && is_capitals(word)) {
        if (!slice_is_one_of(word,
                             "PROPFIND PROPPATCH MKCOL COPY MOVE LOCK UNLOCK REPORT SEARCH PURGE MERGE"))
            return fail(err, "the match starts with an unknown method");
        pattern->method = word;
        word = take_word(&text);
    }
    pattern->operation = take_word(&text);
    if (text.len)
        return fail(err, "the match has too many words");
    if (word.len == 0 && pattern->method.len == 0)
        return fail(err, "the match is empty");
    if (slice_starts_with(pattern->operation, S("/")))
        return fail(err, "the match has a space before its path");
    pattern->is_lone_word = word.len && pattern->operation.len == 0;
    if (pattern->is_lone_word)
        pattern->operation = word;
    return read_place(word, pattern, err);
}

bool request_pattern_parse(struct slice text, struct request_pattern *pattern, struct error *err)
{
    *pattern = (struct request_pattern){0};
    return read_words(text, pattern, err) ||
           fail_hint(err, "write it as 'POST shop.test/orders/{id}/refund', or as the name of an operation");
}

/* The length of the star or {name} that starts `pattern`, or 0. */
static size_t wildcard_len(struct slice pattern)
{
    if (slice_starts_with(pattern, S("{")))
        return slice_find_byte(pattern, '}') + 1;
    return slice_starts_with(pattern, S("*"));
}

/* A wildcard takes at least one byte, and as few as it can. Writes those that have names to `named`. */
static bool text_fits(struct slice pattern, struct slice text, bool any_case, struct buffer *named)
{
    struct slice wildcard = {0};
    do {
        size_t len = 0;
        while (len < pattern.len && !wildcard_len(slice_from(pattern, len)))
            len++;
        struct slice literal = slice_head(pattern, len);
        pattern = slice_from(pattern, len);
        size_t taken = 0;
        if (wildcard.len && pattern.len)
            taken = (any_case ? slice_find_nocase : slice_find)(slice_from(text, 1), literal) + 1;
        else if (wildcard.len && text.len > len)
            taken = text.len - len;
        if ((wildcard.len && taken == 0) || taken > text.len ||
            !(any_case ? slice_starts_with_nocase : slice_starts_with)(slice_from(text, taken), literal))
            return false;
        if (named && wildcard.len > 2) {
            json_write_comma(named);
            json_write_string(named, slice_between(wildcard, 1, wildcard.len - 1));
            buffer_add_byte(named, ':');
            json_write_string(named, slice_head(text, taken));
        }
        text = slice_from(text, taken + len);
        wildcard = slice_head(pattern, wildcard_len(pattern));
        pattern = slice_from(pattern, wildcard.len);
    } while (wildcard.len);
    return text.len == 0;
}

/* Servers pass over a doubled or a final slash, and so must a rule that forbids. */
static struct slice take_segment(struct arena *arena, struct slice *path)
{
    struct slice segment = {0};
    while (path->len && segment.len == 0)
        segment = slice_cut(path, '/');
    return url_decode(arena, segment, URL_PATH);
}

static bool path_fits(struct arena *arena, struct slice pattern, struct slice path, struct buffer *named)
{
    while (pattern.len || path.len) {
        struct slice wanted = take_segment(arena, &pattern);
        if (slice_equal(wanted, S("**")))
            return true;
        if (!text_fits(wanted, take_segment(arena, &path), false, named))
            return false;
    }
    return true;
}

static bool host_fits(struct slice pattern, const struct message *request)
{
    struct slice name = host_without_port(request->host), wanted = host_without_port(pattern);
    struct slice port = slice_from(request->host, name.len), wanted_port = slice_from(pattern, wanted.len);
    if (port.len == 0)
        port = slice_equal(request->scheme, S("http")) ? S(":80") : S(":443");
    if (slice_ends_with(name, S(".")))
        name.len--;
    return text_fits(wanted, name, true, NULL) &&
           (wanted_port.len == 0 || text_fits(wanted_port, port, true, NULL));
}

static bool query_has(struct arena *arena, struct slice query, struct slice name, struct slice value)
{
    for (struct slice key, text; form_next(&query, &key, &text);)
        if (slice_equal(url_decode(arena, key, URL_FORM), name) &&
            (value.len == 0 || text_fits(value, url_decode(arena, text, URL_FORM), false, NULL)))
            return true;
    return false;
}

static bool place_fits(const struct request_pattern *pattern, const struct pattern_subject *subject)
{
    struct arena *arena = subject->arena;
    struct slice target = subject->request->target, wanted = pattern->query;
    if ((pattern->host.len && !host_fits(pattern->host, subject->request)) ||
        (pattern->path.len && !path_fits(arena, pattern->path, target_path(target), NULL)))
        return false;
    for (struct slice name, value; form_next(&wanted, &name, &value);)
        if (!query_has(arena, target_query(target), url_decode(arena, name, URL_FORM),
                       url_decode(arena, value, URL_FORM)))
            return false;
    return true;
}

static void find_operations(struct pattern_subject *subject)
{
    struct arena *arena = subject->arena;
    struct operation operation = operation_of(arena, subject->request);
    for (struct slice names = operation.name; names.len;)
        *list_push(arena, &subject->operations) = slice_trim(slice_cut(&names, ','));
    if (operation.graphql.fields.count)
        *list_push(arena, &subject->operations) = operation.graphql.fields.items[0];
    const struct contract *contract = world_contract(subject->world, subject->request->host);
    const struct endpoint *endpoint = contract ? contract_route(contract, subject->request).endpoint : NULL;
    if (endpoint && endpoint->id.len)
        *list_push(arena, &subject->operations) = endpoint->id;
    subject->is_named = true;
}

static bool has_operation(struct pattern_subject *subject, struct slice name)
{
    if (!subject->is_named)
        find_operations(subject);
    EACH (operation, subject->operations)
        if (text_fits(name, *operation, false, NULL))
            return true;
    return false;
}

static uint64_t literal_bytes(struct slice pattern)
{
    uint64_t count = 0;
    for (; pattern.len; pattern = slice_from(pattern, max_size(wildcard_len(pattern), 1)))
        count += wildcard_len(pattern) == 0;
    return min_size(count, UINT8_MAX);
}

/* A named operation counts most, then the path, the query, the host and the method. */
static uint64_t specificity(struct request_pattern p)
{
    bool is_whole = p.path.len && !slice_ends_with(p.path, S("**"));
    return literal_bytes(p.operation) << 40 | (uint64_t)is_whole << 32 | literal_bytes(p.path) << 24 |
           literal_bytes(p.query) << 16 | literal_bytes(p.host) << 8 | (p.method.len ? 2 : 1);
}

uint64_t request_pattern_fit(const struct request_pattern *pattern, struct pattern_subject *subject)
{
    const struct message *request = subject->request;
    struct slice method = slice_equal(request->scheme, S("smtp")) ? S("SMTP") : request->method;
    if (pattern->method.len && !slice_equal_nocase(pattern->method, method))
        return 0;
    if (!pattern->is_lone_word)
        return place_fits(pattern, subject) &&
                       (pattern->operation.len == 0 || has_operation(subject, pattern->operation))
                   ? specificity(*pattern)
                   : 0;
    if (place_fits(pattern, subject))
        return specificity(
            (struct request_pattern){pattern->method, pattern->host, pattern->path, pattern->query});
    return has_operation(subject, pattern->operation)
               ? specificity((struct request_pattern){pattern->method, .operation = pattern->operation})
               : 0;
}

uint64_t request_pattern_match(const struct request_pattern *pattern, const struct world *world,
                               const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    return request_pattern_fit(pattern, &(struct pattern_subject){&scratch, world, request});
}

struct request_fields request_fields_of(struct arena *arena, const struct request_pattern *pattern,
                                        const struct message *request)
{
    AUTO_BUFFER struct buffer named = {0};
    buffer_add_byte(&named, '{');
    if (pattern && path_fits(arena, pattern->path, target_path(request->target), &named))
        buffer_add_byte(&named, '}');
    return (struct request_fields){arena, json_parse(arena, buffer_move(&named, arena), NULL),
                                   arguments_of_request(arena, request),
                                   arguments_of_form(arena, target_query(request->target))};
}

/* Of a repeated key, servers take the last. */
static const struct json *child_named(struct arena *arena, const struct json *parent, struct slice name)
{
    const struct json *found = NULL;
    uint64_t wanted, index = 0;
    bool by_index = json_is(parent, JSON_ARRAY);
    if (by_index && !slice_to_u64(name, &wanted))
        return NULL;
    EACH_JSON (child, parent)
        if (by_index ? index++ == wanted : slice_equal(json_key(arena, child), name))
            found = child;
    return found;
}

const struct json *field_at(struct arena *arena, const struct json *root, struct slice name)
{
    while (root && name.len) {
        const struct json *whole = child_named(arena, root, name);
        if (whole)
            return whole;
        size_t len = 0;
        while (len < name.len && name.ptr[len] != '.' && name.ptr[len] != '[' && name.ptr[len] != ']')
            len++;
        root = len ? child_named(arena, root, slice_head(name, len)) : root;
        name = slice_from(name, len + 1);
    }
    return root;
}

const struct json *request_field(const struct request_fields *fields, struct slice name)
{
    /* The arguments of a JSON-RPC method or a GraphQL operation stand one level down. */
    const struct json *const roots[] = {fields->path, fields->arguments,
                                        json_get(fields->arguments, "params"),
                                        json_get(fields->arguments, "variables"), fields->query};
    const struct json *found = NULL;
    for (size_t i = 0; i < COUNT_OF(roots) && name.len && !found; i++)
        found = field_at(fields->arena, roots[i], name);
    return found;
}
