/* Where a `talk` comes from: YAML, or the turns of a recording. */
#include "core/case/spoken.h"
#include "core/wire/http1_write.h"
#include "core/wire/url.h"
#include "replay/scenario/talk.h"

enum { REQUEST, HEADERS, BODY, REPLY };

static const char *const talk_keys[] = {"request", "headers", "body", "reply", NULL};
static const char *const turn_keys[] = {"request", "headers", "body", NULL};

static bool read_request_line(const struct settings *s, const struct yaml *line, struct talk *talk,
                              struct error *err)
{
    struct slice target = slice_trim(yaml_text(line));
    struct slice method = slice_starts_with(target, S("/")) ? S("POST") : slice_cut(&target, ' ');
    target = slice_trim(target);
    bool is_sound = slice_is_one_of(method, "GET POST PUT PATCH DELETE") && slice_starts_with(target, S("/"));
    for (size_t i = 0; i < target.len; i++)
        is_sound = is_sound && (uint8_t)target.ptr[i] > ' ' && target.ptr[i] != '\x7f';
    if (!is_sound)
        return settings_must_be(s, line, "a method and a path without spaces, such as POST /chat", err);
    char *upper = arena_bytes(s->arena, method.len);
    for (size_t i = 0; i < method.len; i++)
        upper[i] = to_upper(method.ptr[i]);
    talk->method = slice_at(upper, method.len);
    talk->target = target;
    return true;
}

static bool read_headers(const struct settings *s, const struct yaml *headers, struct talk *talk,
                         struct error *err)
{
    if (headers->type != YAML_MAP && headers->type != YAML_NULL)
        return settings_must_be(s, headers, "names with their values, such as {X-Tenant: shop}", err);
    EACH_YAML (member, headers) {
        struct header header = {member->key->text, yaml_text(member)};
        if (member->type != YAML_TEXT || !header_is_sendable(&header)) {
            error_set(err, "a header needs one line of text, and cannot set host, length or coding");
            error_hint(err, "put a placeholder in quotes: \"{conversation}\"");
            return settings_blame(s, member->key, err);
        }
        *list_push(s->arena, &talk->headers) = header;
    }
    return true;
}

bool talk_read(const struct settings *s, const struct yaml *section, bool is_turn, struct talk *talk,
               struct error *err)
{
    const struct yaml *members[COUNT_OF(talk_keys)] = {0};
    if (section->type != YAML_MAP && section->type != YAML_NULL)
        return settings_must_be(s, section,
                                "a map, such as {request: POST /chat, body: {message: \"{text}\"}}", err);
    if (!settings_sort(s, section, is_turn ? turn_keys : talk_keys, members, err) ||
        (members[REQUEST] && !read_request_line(s, members[REQUEST], talk, err)) ||
        (members[HEADERS] && !read_headers(s, members[HEADERS], talk, err)) ||
        !settings_text(s, members[REPLY], &talk->reply, err))
        return false;
    AUTO_BUFFER struct buffer body = {0};
    if (members[BODY] && (members[BODY]->type == YAML_MAP || members[BODY]->type == YAML_LIST))
        yaml_write_json(&body, members[BODY]);
    buffer_add(&body, yaml_text(members[BODY]));
    talk->body = buffer_move(&body, s->arena);
    if (is_turn || !talk->body.len || slice_contains(talk->body, S("{text}")) ||
        slice_contains(talk->target, S("{text}")))
        return true;
    error_set(err, "the body has no place for the words");
    error_hint(err, "put \"{text}\", with its quotes, where they go: {message: \"{text}\"}");
    return settings_blame(s, members[BODY] ? members[BODY] : section, err);
}

bool talk_configure(const struct settings *s, const struct yaml *section, struct world *world,
                    struct error *err)
{
    AUTO_BUFFER struct buffer json = {0};
    yaml_write_json(&json, section);
    world->talk = buffer_move(&json, s->arena);
    return talk_read(s, section, false, &(struct talk){0}, err);
}

/* The last, since a history may hold the same words earlier. */
static const struct json *find_string(struct arena *arena, const struct json *value, struct slice words)
{
    if (json_is(value, JSON_STRING))
        return slice_equal(slice_trim(json_text(arena, value)), words) ? value : NULL;
    const struct json *found = NULL;
    EACH_JSON (child, value) {
        const struct json *inner = find_string(arena, child, words);
        found = inner ? inner : found;
    }
    return found;
}

static struct slice place_in_form(struct arena *arena, struct slice form, struct slice words)
{
    for (struct slice rest = form, name, value; form_next(&rest, &name, &value);)
        if (value.len && slice_equal(slice_trim(url_decode(arena, value, URL_FORM)), words))
            return value;
    return (struct slice){0};
}

/* `place` is a part of `text`, or empty. */
static struct slice with_placeholder(struct arena *arena, struct slice text, struct slice place)
{
    if (place.len == 0)
        return text;
    size_t start = (size_t)(place.ptr - text.ptr);
    return arena_printf(arena, "%.*s{text}%.*s", FMT(slice_head(text, start)),
                        FMT(slice_from(text, start + place.len)));
}

static struct slice infer_from(struct arena *arena, const struct message *m)
{
    struct slice words = spoken_words(arena, m), in_body = {0}, in_target = {0};
    const struct json *root = json_parse(arena, m->body, NULL), *string = find_string(arena, root, words);
    if (string)
        in_body = slice_between(string->raw, 1, string->raw.len - 1);
    else if (m->body.len == 0)
        in_target = place_in_form(arena, target_query(m->target), words);
    else if (!root)
        in_body = slice_equal_nocase(message_media_type(m), S("text/plain"))
                      ? m->body
                      : place_in_form(arena, m->body, words);
    if (in_body.len + in_target.len == 0)
        return S("");
    AUTO_BUFFER struct buffer json = {0};
    buffer_add_byte(&json, '{');
    json_write_member(
        &json, "request",
        arena_printf(arena, "%.*s %.*s", FMT(m->method), FMT(with_placeholder(arena, m->target, in_target))));
    json_write_member(&json, "body", with_placeholder(arena, m->body, in_body));
    buffer_add(&json, S(",\"headers\":{"));
    EACH (header, m->headers)
        /* What names one request would make the next look like its repeat. */
        if (header_is_sendable(header) &&
            !slice_is_one_of(header->name, "traceparent tracestate idempotency-key x-request-id"))
            json_write_member(&json, arena_copy(arena, header->name).ptr, header->value);
    buffer_add(&json, S("}}"));
    return buffer_move(&json, arena);
}

struct slice talk_infer(struct arena *arena, turn_list turns)
{
    struct slice talk = {0};
    for (size_t i = turns.count; i-- > 0 && talk.len == 0;)
        if (turns.items[i].request)
            talk = infer_from(arena, turns.items[i].request);
    return talk;
}
