#include "sink/ignore/ignore.h"

#include "core/case/classify.h"
#include "sink/tools/tools.h"

enum { MAX_PATH_BYTES = 256 };

const char *const ignore_place_names[] = {"calls", "prompts", "replies", NULL};

enum part { IN_BODY, IN_QUERY, IN_HEADERS };

static enum part take_part(struct slice *path)
{
    slice_skip(path, S("$."));
    if (slice_skip(path, S("?")))
        return IN_QUERY;
    if (!slice_starts_with_nocase(*path, S("header ")))
        return IN_BODY;
    *path = slice_trim(slice_from(*path, S("header ").len));
    return IN_HEADERS;
}

static bool parts_names(char c)
{
    return c == '.' || c == '[' || c == ']';
}

/* A key or an index, so that a form's `meta[trace]` is JSON's `meta.trace`. Empty at the end. */
static struct slice next_name(struct slice *rest)
{
    size_t start = 0;
    while (start < rest->len && parts_names(rest->ptr[start]))
        start++;
    size_t end = start;
    while (end < rest->len && !parts_names(rest->ptr[end]))
        end++;
    struct slice name = slice_between(*rest, start, end);
    *rest = slice_from(*rest, end);
    return name;
}

static bool name_fits(struct slice pattern, struct slice name, bool any_case)
{
    size_t p = 0, n = 0, star = NOT_FOUND, resume = 0;
    while (n < name.len) {
        if (p < pattern.len && pattern.ptr[p] == '*') {
            star = ++p;
            resume = n;
        } else if (p < pattern.len && (any_case ? to_lower(pattern.ptr[p]) == to_lower(name.ptr[n])
                                                : pattern.ptr[p] == name.ptr[n])) {
            p++;
            n++;
        } else if (star != NOT_FOUND) {
            p = star;
            n = ++resume;
        } else {
            return false;
        }
    }
    while (p < pattern.len && pattern.ptr[p] == '*')
        p++;
    return p == pattern.len;
}

/* Only the last ** is ever gone back to, which keeps the work linear in each of the two lengths. */
static bool names_fit(struct slice path, struct slice field, bool any_case)
{
    struct slice after_stars = {0}, resume = {0};
    for (struct slice wanted; (wanted = next_name(&path)).len;) {
        if (slice_equal(wanted, S("**"))) {
            after_stars = path;
            resume = field;
            continue;
        }
        struct slice name = next_name(&field);
        if (name.len && name_fits(wanted, name, any_case))
            continue;
        if (after_stars.len == 0 || next_name(&resume).len == 0)
            return false;
        path = after_stars;
        field = resume;
    }
    return true;
}

bool field_path_covers(struct slice path, struct slice field)
{
    enum part part = take_part(&path);
    return part == take_part(&field) && names_fit(path, field, part == IN_HEADERS);
}

bool field_path_check(struct slice path, struct error *err)
{
    if (path.len > MAX_PATH_BYTES)
        return fail(err, "a field's path may be at most %d bytes long", MAX_PATH_BYTES);
    if (slice_contains(path, S(".."))) {
        error_set(err, "a field's path cannot hold two dots in a row");
        return fail_hint(err, "for a field at any depth, write \"**.NAME\"");
    }
    take_part(&path);
    for (size_t i = 0; i < path.len; i++)
        if (path.ptr[i] != '*' && path.ptr[i] != '$' && !parts_names(path.ptr[i]) && !is_space(path.ptr[i]))
            return true;
    error_set(err, "this path names no field, so it would ignore everything");
    return fail_hint(err, "name one, as in meta.build, \"items[*].etag\", \"?cursor\" or header x-pod");
}

static bool fits_tool(const struct ignore_rule *rule, const struct world *world,
                      const struct message *request)
{
    const struct tool *named = tool_named(world->tools, rule->tool);
    return named ? tool_for(world, request).tool == named
                 : request_pattern_match(&rule->pattern, world, request) > 0;
}

static bool applies_to(const struct ignore_rule *rule, const struct world *world,
                       const struct message *request)
{
    if (!request)
        return rule->places & (1U << IGNORE_REPLIES) && !rule->host.len && !rule->tool.len;
    return rule->places & (1U << (classify_call(request) == CALL_MODEL ? IGNORE_PROMPTS : IGNORE_CALLS)) &&
           (!rule->host.len ||
            request_pattern_match(&(struct request_pattern){.host = rule->host}, world, request)) &&
           (!rule->tool.len || fits_tool(rule, world, request));
}

static bool hides(const struct field_filter *filter, const struct message *request, struct slice field)
{
    const struct ignores *ignores = (const struct ignores *)filter;
    EACH (rule, ignores->rules)
        if (field_path_covers(rule->field, field) && applies_to(rule, ignores->world, request))
            return true;
    return false;
}

void ignores_bind(struct world *world)
{
    if (!world->ignores)
        return;
    world->ignores->filter.hides = hides;
    world->ignores->world = world;
}

const struct field_filter *ignores_filter(const struct world *world)
{
    return world && world->ignores && world->ignores->rules.count ? &world->ignores->filter : NULL;
}
