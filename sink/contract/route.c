/* Finds the operation that a request is for. Templates are tried from the most concrete to the least. */
#include "core/wire/url.h"
#include "sink/contract/model.h"

enum { MAX_SEGMENTS = 256, MAX_BASES = 256 };

/* Empty segments are dropped, so that a trailing or doubled slash makes no difference. */
static slice_list split(struct arena *arena, struct slice path)
{
    slice_list segments = {0};
    while (path.len && segments.count <= MAX_SEGMENTS) {
        struct slice segment = slice_cut(&path, '/');
        if (segment.len)
            *list_push(arena, &segments) = segment;
    }
    return segments;
}

static slice_list split_decoded(struct arena *arena, struct slice path)
{
    slice_list segments = split(arena, path);
    EACH (segment, segments)
        *segment = url_decode(arena, *segment, URL_PATH);
    return segments;
}

static bool has_variable(struct slice segment)
{
    return slice_find_byte(segment, '{') != NOT_FOUND;
}

/* "{+name}" and "{proxy+}" are how Google and AWS mark a variable that holds slashes. */
static struct slice variable_name(struct slice inside)
{
    slice_skip(&inside, S("+"));
    inside.len -= slice_ends_with(inside, S("+")) || slice_ends_with(inside, S("*"));
    return inside;
}

/*
 * Each variable takes one byte or more: as few as it can, but the last takes all that is left. If one is
 * called `name`, its text goes to `value`.
 */
static bool segment_matches(struct slice pattern, struct slice text, struct slice name, struct slice *value)
{
    if (!has_variable(pattern))
        return slice_equal(pattern, text);
    if (!slice_skip(&text, slice_cut(&pattern, '{')))
        return false;
    for (bool is_last = false; !is_last;) {
        struct slice variable = variable_name(slice_cut(&pattern, '}'));
        is_last = !has_variable(pattern);
        struct slice literal = slice_cut(&pattern, '{');
        if (text.len <= literal.len || (is_last && !slice_ends_with(text, literal)))
            return false;
        size_t more = is_last       ? text.len - literal.len - 1
                      : literal.len ? slice_find(slice_from(text, 1), literal)
                                    : 0;
        if (more == NOT_FOUND)
            return false;
        if (value && slice_equal(variable, name))
            *value = slice_head(text, 1 + more);
        text = slice_from(text, 1 + more + literal.len);
    }
    return true;
}

static bool starts(const struct template *template, slice_list path, size_t skip)
{
    if (template->segments.count > path.count - skip)
        return false;
    for (size_t i = 0; i < template->segments.count; i++)
        if (!segment_matches(template->segments.items[i], path.items[skip + i], S(""), NULL))
            return false;
    return true;
}

static size_t concreteness(const struct template *template, size_t index)
{
    struct slice segment = template->segments.items[index];
    if (!has_variable(segment))
        return SIZE_MAX;
    size_t literal_bytes = 0;
    for (; segment.len; slice_cut(&segment, '}'))
        literal_bytes += slice_cut(&segment, '{').len;
    return literal_bytes;
}

static int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_precedence(const void *left, const void *right)
{
    const struct template *a = left, *b = right;
    int order = 0;
    for (size_t i = 0; !order && i < min_size(a->segments.count, b->segments.count); i++)
        order = compare_sizes(concreteness(b, i), concreteness(a, i));
    order = order ? order : compare_sizes(b->segments.count, a->segments.count);
    order = order ? order : a->takes_rest - b->takes_rest;
    return order ? order : compare_sizes((uintptr_t)a->endpoint, (uintptr_t)b->endpoint);
}

/* A base with a variable would swallow the start of a path that was sent without one, so it comes last. */
static size_t base_rank(const struct template *base)
{
    EACH (segment, base->segments)
        if (has_variable(*segment))
            return base->segments.count;
    return MAX_SEGMENTS + 2 + base->segments.count;
}

static bool same_segments(slice_list a, slice_list b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!slice_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

void add_base(struct contract *contract, struct slice path)
{
    AUTO_ARENA struct arena scratch = {0};
    struct template base = {split_decoded(&scratch, arena_copy(&scratch, target_path(path)))};
    EACH (known, contract->bases)
        if (same_segments(known->segments, base.segments))
            return;
    if (contract->bases.count >= MAX_BASES && base.segments.count)
        return;
    arena_absorb(&contract->arena, &scratch);
    struct template *place = list_push(&contract->arena, &contract->bases);
    for (; place > contract->bases.items && base_rank(place - 1) < base_rank(&base); place--)
        *place = place[-1];
    *place = base;
}

static bool takes_rest(const struct endpoint *endpoint, struct slice last)
{
    if (!slice_skip(&last, S("{")) || last.len == 0 || slice_find_byte(last, '}') != last.len - 1)
        return false;
    last.len--;
    EACH (parameter, endpoint->parameters)
        if (parameter->place == IN_PATH && slice_equal(parameter->name, last))
            return json_is(json_get(parameter->whole, "x-multi-segment"), JSON_TRUE) ||
                   json_is(json_get(parameter->whole, "x-ms-skip-url-encoding"), JSON_TRUE) ||
                   json_is(json_get(parameter->whole, "allowReserved"), JSON_TRUE);
    return variable_name(last).len < last.len;
}

static struct template template_of(struct arena *arena, const struct endpoint *endpoint)
{

    struct slice path = target_path(endpoint->path);
    slice_list segments = split_decoded(arena, slice_cut(&path, '#'));
    return (struct template){
        segments, segments.count && takes_rest(endpoint, segments.items[segments.count - 1]), endpoint};
}

void build_routes(struct contract *contract)
{
    add_base(contract, S(""));
    EACH (endpoint, contract->endpoints)
        *list_push(&contract->arena, &contract->routes) = template_of(&contract->arena, endpoint);
    if (contract->routes.count)
        qsort(contract->routes.items, contract->routes.count, sizeof(struct template), by_precedence);
}

static bool has_field(struct slice form, struct slice name, struct slice value)
{
    AUTO_ARENA struct arena scratch = {0};
    for (struct slice its_name, its_value; form_next(&form, &its_name, &its_value);)
        if (slice_equal(its_name, name) &&
            (value.len == 0 || slice_equal(url_decode(&scratch, its_value, URL_FORM), value)))
            return true;
    return false;
}

/*
 * Decides between operations of one method and path. "/rest?method=send" and "/#X-Amz-Target=Send" are told
 * apart by a field or a header, and "/orders" and "/orders/" by the request's own spelling.
 */
static int aptness(const struct endpoint *endpoint, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice marks = endpoint->path,
                 form = media_is_form(message_media_type(request)) ? request->body : S("");
    struct slice path = slice_cut(&marks, slice_contains(marks, S("?")) ? '?' : '#');
    int score = slice_ends_with(path, S("/")) == slice_ends_with(target_path(request->target), S("/"));
    for (struct slice name, value; form_next(&marks, &name, &value);) {
        value = has_variable(value) ? S("") : value;
        struct slice header = message_header(request, arena_copy(&scratch, name).ptr);
        bool is_met = has_field(target_query(request->target), name, value) || has_field(form, name, value) ||
                      (header.ptr && (value.len == 0 || slice_equal(header, value)));
        score += is_met ? 2 : -MAX_SEGMENTS;
    }
    return score;
}

static const struct endpoint *find_endpoint(const struct contract *contract, const struct message *request,
                                            struct slice method, slice_list path, size_t skip,
                                            bool *path_is_known)
{
    const struct template *found = NULL;
    EACH (template, contract->routes) {
        if ((template->segments.count != path.count - skip && !template->takes_rest) ||
            !starts(template, path, skip))
            continue;
        *path_is_known = true;
        if (slice_equal_nocase(template->endpoint->method, method) &&
            (!found || (same_segments(found->segments, template->segments) &&
                        aptness(template->endpoint, request) > aptness(found->endpoint, request))))
            found = template;
    }
    return found ? found->endpoint : NULL;
}

static struct route route_after(const struct contract *contract, const struct message *request,
                                slice_list path, size_t skip)
{
    struct route route = {0};
    route.endpoint = find_endpoint(contract, request, request->method, path, skip, &route.path_is_known);
    if (!route.endpoint && slice_equal_nocase(request->method, S("HEAD")))
        route.endpoint = find_endpoint(contract, request, S("GET"), path, skip, &route.path_is_known);
    return route;
}

struct route contract_route(const struct contract *contract, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice text = target_path(request->target);
    slice_list path = split_decoded(&scratch, text);
    if (path.count > MAX_SEGMENTS)
        return (struct route){0};
    EACH (base, contract->bases) {
        size_t skip = base->segments.count;
        struct route route =
            starts(base, path, 0) ? route_after(contract, request, path, skip) : (struct route){0};
        if (!route.path_is_known)
            continue;
        if (skip) {
            struct slice last = split(&scratch, text).items[skip - 1];
            route.base = slice_head(text, (size_t)(last.ptr + last.len - text.ptr));
        }
        return route;
    }
    return (struct route){0};
}

struct slice contract_path_within(const struct contract *contract, struct slice path)
{
    /* The other is the empty one, which every contract has. */
    if (contract->bases.count != 2)
        return path;
    struct slice rest = path;
    EACH (segment, contract->bases.items[0].segments)
        if (has_variable(*segment) || !slice_skip(&rest, S("/")) || !slice_skip(&rest, *segment))
            return path;
    return slice_starts_with(rest, S("/")) ? rest : path;
}

struct slice path_value(const struct contract *contract, struct arena *arena, const struct endpoint *endpoint,
                        const struct message *request, struct slice name)
{
    struct slice text = slice_from(target_path(request->target), contract_route(contract, request).base.len);
    struct slice value = {0};
    struct template template = template_of(arena, endpoint);
    slice_list path = split(arena, text);
    for (size_t i = 0; i < min_size(template.segments.count, path.count); i++) {
        struct slice segment = path.items[i];
        if (template.takes_rest && i + 1 == template.segments.count)
            segment = slice_from(text, (size_t)(segment.ptr - text.ptr));
        segment_matches(template.segments.items[i], url_decode(arena, segment, URL_PATH), name, &value);
    }
    return value;
}
