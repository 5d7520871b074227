#include "core/wire/start_line.h"

enum { MAX_METHOD_CHARS = 24, VERSION_CHARS = sizeof("HTTP/1.1") - 1, STATUS_DIGITS = 3 };

static const struct slice usual_methods[] = {
    S_INIT("GET"),     S_INIT("POST"),      S_INIT("PUT"),     S_INIT("DELETE"),
    S_INIT("HEAD"),    S_INIT("QUERY"),     S_INIT("OPTIONS"), S_INIT("TRACE"),
    S_INIT("CONNECT"), S_INIT("PROPPATCH"), S_INIT("PATCH"),
};

static bool is_method_char(char c)
{
    return is_upper(c) || c == '-' || c == '_';
}

static bool is_version(struct slice text)
{
    return slice_equal(text, S("HTTP/1.1")) || slice_equal(text, S("HTTP/1.0"));
}

static bool is_target(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.ptr[i] < ' ' || text.ptr[i] == 0x7F)
            return false;
    return text.len > 0;
}

/* Returns what follows the last space, and leaves what precedes it. */
static struct slice cut_last_word(struct slice *text)
{
    size_t space = slice_find_last_byte(*text, ' ');
    struct slice word = space == NOT_FOUND ? S("") : slice_from(*text, space + 1);
    *text = slice_head(*text, space);
    return word;
}

static struct slice method_that_ends(struct slice text, bool aligned)
{
    size_t start = text.len;
    while (start > 0 && is_method_char(text.ptr[start - 1]))
        start--;
    if (!aligned || start > 0)
        for (size_t i = 0; i < COUNT_OF(usual_methods); i++)
            if (slice_ends_with(text, usual_methods[i]))
                return slice_from(text, text.len - usual_methods[i].len);
    /* With other bytes before it, nothing tells where an unusual method starts. */
    return start == 0 && text.len <= MAX_METHOD_CHARS ? text : S("");
}

bool find_request_line(struct slice line, bool aligned, struct start_line *found)
{
    if (!is_version(cut_last_word(&line)))
        return false;
    struct slice target = cut_last_word(&line), method = method_that_ends(line, aligned);
    *found = (struct start_line){.offset = line.len - method.len, .method = method, .target = target};
    return method.len && is_target(target);
}

/* The status of a line that starts here, or 0. */
static int status_at(struct slice text)
{
    struct slice version = slice_head(text, VERSION_CHARS), rest = slice_from(text, VERSION_CHARS);
    uint64_t status;
    if (!is_version(version) || !slice_skip(&rest, S(" ")) ||
        !slice_to_u64(slice_head(rest, STATUS_DIGITS), &status) || status < 100)
        return 0;
    return rest.len == STATUS_DIGITS || rest.ptr[STATUS_DIGITS] == ' ' ? (int)status : 0;
}

bool find_status_line(struct slice line, struct start_line *found)
{
    *found = (struct start_line){.status = status_at(line)};
    if (found->status)
        return true;
    /* The last one is the head: any before it are quoted in a body. */
    for (size_t from = 0, at; (at = slice_find(slice_from(line, from), S("HTTP/1."))) != NOT_FOUND;) {
        int status = status_at(slice_from(line, from + at));
        if (status)
            *found = (struct start_line){.offset = from + at, .status = status};
        from += at + 1;
    }
    return found->status != 0;
}

bool could_be_start_line(struct slice bytes)
{
    size_t len = 0;
    while (len < bytes.len && len < MAX_METHOD_CHARS && is_method_char(bytes.ptr[len]))
        len++;
    return len == bytes.len || (len > 0 && bytes.ptr[len] == ' ') || slice_starts_with(bytes, S("HTTP/"));
}

/* RFC 9112, 3.2.2: the host of an absolute target outranks the Host header. */
static void split_absolute_target(struct arena *arena, struct message *m, size_t scheme_len)
{
    char *scheme = arena_alloc(arena, scheme_len + 1);
    for (size_t i = 0; i < scheme_len; i++)
        scheme[i] = to_lower(m->target.ptr[i]);
    m->scheme = slice_at(scheme, scheme_len);

    struct slice rest = slice_from(m->target, scheme_len + strlen("://"));
    size_t end = min_size(slice_find_byte(rest, '/'), slice_find_byte(rest, '?'));
    struct slice authority = slice_head(rest, end), path = slice_from(rest, authority.len);
    size_t user_end = slice_find_last_byte(authority, '@');
    m->host = arena_copy(arena, user_end == NOT_FOUND ? authority : slice_from(authority, user_end + 1));
    m->target = slice_starts_with(path, S("/")) ? path : arena_printf(arena, "/%.*s", FMT(path));
}

void request_resolve_target(struct arena *arena, struct message *request)
{
    struct slice target = request->target;
    size_t letters = 0;
    while (letters < target.len && is_alpha(target.ptr[letters]))
        letters++;
    request->scheme = S("http");
    if (letters && slice_starts_with(slice_from(target, letters), S("://")))
        split_absolute_target(arena, request, letters);
    else if (slice_equal(request->method, S("CONNECT")))
        request->host = target;
    else
        request->host = message_header(request, "host");
}
