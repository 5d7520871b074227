#include "sink/drift/names.h"

#include "core/wire/url.h"

enum { MAX_WORD_BYTES = 64, MAX_SEGMENTS = 16, MIN_SURROGATE_BYTES = 3 };

/* Words have few digits, and those together: "v2", "line1", "sha256", "oauth2_token". */
static bool looks_like_value(struct slice word)
{
    size_t digits = 0, runs = 0;
    for (size_t i = 0; i < word.len; i++) {
        if ((i && word.ptr[i] == '@') || word.ptr[i] == '%' || word.ptr[i] == ' ' || word.ptr[i] == '=')
            return true;
        digits += is_digit(word.ptr[i]);
        runs += is_digit(word.ptr[i]) && (i == 0 || !is_digit(word.ptr[i - 1]));
    }
    return word.len > MAX_WORD_BYTES || digits > 3 || runs > 1 || (digits && digits == word.len);
}

bool holds_surrogate(const struct agent_case *c, struct slice text)
{
    EACH (surrogate, c->surrogates)
        if (surrogate->text.len >= MIN_SURROGATE_BYTES &&
            slice_find_nocase(text, surrogate->text) != NOT_FOUND)
            return true;
    return false;
}

/* In a path, even "o1" and "ord_7" are ids. */
static bool is_id(const struct agent_case *c, struct slice segment)
{
    if (holds_surrogate(c, segment) || looks_like_value(segment))
        return true;
    bool is_version = segment.len > 1 && segment.ptr[0] == 'v' && is_digit(segment.ptr[1]);
    for (size_t i = 0; i < segment.len; i++)
        if (is_digit(segment.ptr[i]))
            return !is_version && !slice_is_one_of(segment, "oauth1 oauth2 2fa 3ds s3 ec2 ipv4 ipv6");
    return false;
}

static struct route route_of_any_method(const struct contract *contract, struct slice path)
{
    static const char *const methods[] = {"GET", "POST", "PUT", "PATCH", "DELETE"};
    struct route route = {0};
    for (size_t i = 0; i < COUNT_OF(methods) && !route.endpoint; i++)
        route = contract_route(contract, &(struct message){.method = slice_of(methods[i]), .target = path});
    return route;
}

/* Writes the template of the longest start of `path` that is documented, and returns the rest. */
static struct slice write_documented_start(struct buffer *out, const struct contract *contract,
                                           struct slice path)
{
    struct slice start = path;
    for (size_t tries = 0; tries < MAX_SEGMENTS && start.len > 1; tries++) {
        struct route route = route_of_any_method(contract, start);
        if (route.endpoint) {
            buffer_printf(out, "%.*s%.*s", FMT(route.base), FMT(route.endpoint->path));
            return slice_from(path, start.len);
        }
        start = slice_head(start, slice_find_last_byte(start, '/'));
    }
    return path;
}

struct slice name_of_operation(struct arena *arena, const struct agent_case *c,
                               const struct contract *contract, const struct message *request)
{
    AUTO_BUFFER struct buffer name = {0};
    buffer_printf(&name, "%.*s ", FMT(request->method));
    struct slice rest = write_documented_start(&name, contract, target_path(request->target));
    for (size_t count = 0; count < MAX_SEGMENTS && slice_skip(&rest, S("/")); count++) {
        struct slice segment = slice_head(rest, slice_find_byte(rest, '/'));
        rest = slice_from(rest, segment.len);
        buffer_add_byte(&name, '/');
        buffer_add(&name, is_id(c, segment) ? S("{id}") : segment);
    }
    return buffer_move(&name, arena);
}

struct slice name_of_field(struct arena *arena, struct slice field)
{
    AUTO_BUFFER struct buffer name = {0};
    if (slice_skip(&field, S("?")))
        buffer_add_byte(&name, '?');
    if (slice_find_byte(field, '@') != NOT_FOUND && !slice_starts_with(field, S("@")) &&
        !slice_contains(field, S(".@")))
        field = S("*"); /* an address has dots of its own, so where it begins is not known */
    while (field.len) {
        struct slice word = slice_cut(&field, '.');
        buffer_add(&name, looks_like_value(word) ? S("*") : word);
        if (field.len)
            buffer_add_byte(&name, '.');
    }
    return buffer_move(&name, arena);
}
