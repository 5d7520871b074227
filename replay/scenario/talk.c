/* Turns made from words, which carry a conversation on as its client would. */
#include "replay/scenario/talk.h"

#include "core/case/conversation.h"
#include "core/case/document.h"
#include "core/case/spoken.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"
#include "sink/tools/tools.h"

#include <uv.h>

#define CONVERSATION "{conversation}"

typedef void escape(struct buffer *out, struct slice text);

struct filling {
    struct arena *arena;
    struct slice words, conversation;
};

static void escape_for_url(struct buffer *out, struct slice text)
{
    url_encode(out, text, URL_PATH);
}

static struct slice fill(const struct filling *f, struct slice text, escape *write)
{
    AUTO_BUFFER struct buffer out = {0};
    while (text.len) {
        if (f->words.ptr && slice_skip(&text, S("{text}"))) {
            write(&out, f->words);
        } else if (slice_skip(&text, S(CONVERSATION))) {
            write(&out, f->conversation);
        } else {
            buffer_add_byte(&out, text.ptr[0]);
            text = slice_from(text, 1);
        }
    }
    return buffer_move(&out, f->arena);
}

/* An agent remembers conversations from one case to the next, so each play needs an id of its own. */
static struct slice new_uuid(struct arena *arena)
{
    uint16_t r[6] = {0};
    uv_random(NULL, NULL, r, sizeof(r), 0, NULL);
    return arena_printf(arena, "%04x%04x-%04x" MADE_UP_ID_MARK "%04x%04x%04x", r[0], r[1], r[2], r[3], r[4],
                        r[5]);
}

/* What stands in `sent` where `pattern` has the placeholder. It is known by the text before it. */
static struct slice id_in_place(struct slice pattern, struct slice sent)
{
    enum { CONTEXT_BYTES = 8, UUID_BYTES = 36, MARK_AT = 13 };
    size_t at = slice_find(pattern, S(CONVERSATION));
    if (at == NOT_FOUND)
        return S("");
    struct slice before = slice_between(pattern, at > CONTEXT_BYTES ? at - CONTEXT_BYTES : 0, at);
    for (size_t found; sent.len && (found = slice_find(sent, before)) != NOT_FOUND;
         sent = slice_from(sent, found + 1)) {
        struct slice id = slice_head(slice_from(sent, found + before.len), UUID_BYTES);
        if (id.len == UUID_BYTES && slice_find(id, S(MADE_UP_ID_MARK)) == MARK_AT)
            return id;
    }
    return S("");
}

/* An id that we made up for an earlier turn, under whatever name. */
static struct slice id_sent(struct arena *arena, const struct talk *talk, const struct message *request)
{
    struct slice id = id_in_place(talk->body, request->body);
    id = id.len ? id : id_in_place(talk->target, request->target);
    EACH (header, talk->headers)
        id = id.len
                 ? id
                 : id_in_place(header->value, message_header(request, arena_copy(arena, header->name).ptr));
    return id;
}

static struct slice conversation_so_far(struct arena *arena, const struct talk *talk, turn_list so_far)
{
    struct conversation_mark best = {0};
    struct slice ours = {0};
    EACH (turn, so_far) {
        if (!turn->request)
            continue;
        ours = ours.len ? ours : id_sent(arena, talk, turn->request);
        const struct conversation_mark marks[] = {
            conversation_find(arena, turn->request),
            conversation_find_created(arena, turn->request, turn->response),
            conversation_find(arena, turn->response)};
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            best = marks[i].rank >= best.rank ? marks[i] : best;
    }
    /* Rank 1 is a login's cookie. */
    return best.rank > 1 ? best.id : ours.len ? ours : new_uuid(arena);
}

static void set_header(struct arena *arena, struct message *m, struct slice name, struct slice value)
{
    EACH (header, m->headers) {
        if (slice_equal_nocase(header->name, name)) {
            header->value = value;
            return;
        }
    }
    message_add_header(arena, m, name, value);
}

static void keep_cookie(struct arena *arena, struct message *jar, struct slice cookie)
{
    struct slice name = slice_trim(slice_cut(&cookie, '='));
    if (name.len)
        set_header(arena, jar, name, slice_trim(cookie));
}

static void return_cookies(struct arena *arena, struct message *m, turn_list so_far)
{
    struct message jar = {0};
    for (struct slice own = message_header(m, "cookie"); own.len;)
        keep_cookie(arena, &jar, slice_cut(&own, ';'));
    EACH (turn, so_far)
        EACH (header, turn->response ? turn->response->headers : (header_list){0})
            if (slice_equal_nocase(header->name, S("set-cookie")))
                keep_cookie(arena, &jar, slice_head(header->value, slice_find_byte(header->value, ';')));
    AUTO_BUFFER struct buffer line = {0};
    EACH (cookie, jar.headers)
        if (cookie->value.len)
            buffer_printf(&line, "%s%.*s=%.*s", line.len ? "; " : "", FMT(cookie->name), FMT(cookie->value));
    if (line.len)
        set_header(arena, m, S("cookie"), buffer_move(&line, arena));
}

static struct message *filled_request(const struct filling *f, const struct talk *talk, struct slice body,
                                      turn_list so_far)
{
    struct message *m = arena_new(f->arena, struct message);
    *m = (struct message){.method = talk->method.len ? arena_copy(f->arena, talk->method) : S("POST"),
                          .scheme = S("http"),
                          .host = S("localhost"),
                          .target = talk->target.len ? fill(f, talk->target, escape_for_url) : S("/chat")};
    EACH (header, talk->headers)
        message_add_header(f->arena, m, arena_copy(f->arena, header->name),
                           fill(f, header->value, escape_for_url));
    AUTO_ARENA struct arena scratch = {0};
    bool is_json = json_parse(&scratch, body, NULL);
    if (body.len && !message_header(m, "content-type").ptr)
        message_add_header(f->arena, m, S("content-type"),
                           is_json ? S("application/json") : S("text/plain; charset=utf-8"));
    bool is_form = slice_equal_nocase(message_media_type(m), S("application/x-www-form-urlencoded"));
    m->body = fill(f, body, is_json ? json_escape : is_form ? escape_for_url : buffer_add);
    return_cookies(f->arena, m, so_far);
    return m;
}

/* Sets a member of a body that is an object. */
static void set_member(struct arena *arena, struct message *m, struct slice key, struct slice value)
{
    const struct json *root = json_parse(arena, m->body, NULL);
    if (!json_is(root, JSON_OBJECT))
        return;
    AUTO_BUFFER struct buffer body = {0};
    buffer_add_byte(&body, '{');
    EACH_JSON (member, root)
        if (!slice_equal(member->key, key))
            buffer_printf(&body, "\"%.*s\":%.*s,", FMT(member->key), FMT(member->raw));
    buffer_printf(&body, "\"%.*s\":%.*s}", FMT(key), FMT(value));
    m->body = buffer_move(&body, arena);
}

/* Gives the id back under the name that it came by; that of {"thread": {"id": 7}} is thread_id. */
static bool return_id_in(struct arena *arena, struct message *m, const struct json *object, struct slice id)
{
    EACH_JSON (member, json_is(object, JSON_OBJECT) ? object : NULL) {
        if (!slice_equal(json_text(arena, member), id))
            continue;
        struct slice key = slice_equal(member->key, S("id")) && object->key.len
                               ? arena_printf(arena, "%.*s_id", FMT(object->key))
                               : member->key;
        struct message probe = {.body = arena_printf(arena, "{\"%.*s\":\"a1\"}", FMT(key))};
        if (conversation_id(arena, &probe).len) {
            set_member(arena, m, key, member->raw);
            return true;
        }
    }
    EACH_JSON (member, object)
        if (return_id_in(arena, m, member, id))
            return true;
    return false;
}

static void return_id(struct arena *arena, struct message *m, const struct message *response)
{
    struct slice id = conversation_id(arena, response);
    if (id.len == 0 || slice_equal(id, conversation_id(arena, m)))
        return;
    EACH (header, response->headers)
        if (slice_equal(header->value, id))
            set_header(arena, m, header->name, id);
    bool is_returned = return_id_in(arena, m, json_parse(arena, response->body, NULL), id);
    for (struct slice rest = response->body; rest.len && !is_returned;) {
        struct slice part = message_is_event_stream(response) ? sse_data(arena, sse_next_event(&rest))
                                                              : slice_cut_line(&rest);
        is_returned = return_id_in(arena, m, json_parse(arena, part, NULL), id);
    }
}

/* A client of an OpenAI-style agent sends all that was said so far, and then the new message. */
static void grow_history(struct arena *arena, struct message *m, const struct talk *talk,
                         const struct turn *last)
{
    const struct json *now = json_parse(arena, m->body, NULL),
                      *before = json_parse(arena, last->request->body, NULL);
    const struct json *reply = json_parse(arena, last->response->body, NULL), *newest = NULL;
    if (slice_equal(json_text(arena, json_get(reply, "object")), S("response")) && json_get(reply, "id") &&
        json_is(json_get(now, "input"), JSON_STRING))
        set_member(arena, m, S("previous_response_id"), json_get(reply, "id")->raw);
    const char *key = json_get(now, "messages") ? "messages" : "input";
    EACH_JSON (message, json_get(now, key))
        newest = message;
    if (!newest || !json_get(newest, "role") || !json_is(json_get(before, key), JSON_ARRAY))
        return;
    struct slice history = json_get(before, key)->raw;
    struct slice said = document_string(arena, talk_reply(arena, talk, last->response))->raw;
    const char *shape =
        json_get(newest, "parts") ? "\"parts\":[{\"type\":\"text\",\"text\":" : "\"content\":";
    set_member(arena, m, slice_of(key),
               arena_printf(arena, "%.*s%s{\"role\":\"assistant\",%s%.*s%s},%.*s]",
                            FMT(slice_head(history, history.len - 1)),
                            json_get(before, key)->count ? "," : "", shape, FMT(said),
                            json_get(newest, "parts") ? "}]" : "", FMT(newest->raw)));
}

struct message *talk_request(struct arena *arena, const struct talk *talk, struct slice words,
                             turn_list so_far)
{
    struct filling f = {arena, words.ptr ? words : S(""), conversation_so_far(arena, talk, so_far)};
    bool needs_body = !talk->body.len && !slice_contains(talk->target, S("{text}"));
    struct message *m =
        filled_request(&f, talk, needs_body ? S("{\"message\":\"{text}\"}") : talk->body, so_far);
    const struct turn *last = NULL;
    const struct message *last_with_id = NULL;
    EACH (turn, so_far) {
        if (!turn->request || !turn->response ||
            !slice_equal(target_path(turn->request->target), target_path(m->target)))
            continue;
        last = turn;
        last_with_id = conversation_id(arena, turn->response).len ? turn->response : last_with_id;
    }
    if (last_with_id)
        return_id(arena, m, last_with_id);
    /* An agent that names the conversation may keep its history, but clients that send lists send it all. */
    if (last)
        grow_history(arena, m, talk, last);
    return m;
}

struct message *talk_whole_request(struct arena *arena, const struct talk *request, turn_list so_far)
{
    struct filling f = {arena, .conversation = conversation_so_far(arena, request, so_far)};
    return filled_request(&f, request, request->body, so_far);
}

struct slice talk_reply(struct arena *arena, const struct talk *talk, const struct message *response)
{
    if (!response || !talk->reply.len)
        return spoken_words(arena, response);
    const struct json *field = field_at(arena, json_parse(arena, response->body, NULL), talk->reply);
    if (field)
        return field->type == JSON_STRING || field->type == JSON_NULL ? json_text(arena, field) : field->raw;
    AUTO_BUFFER struct buffer joined = {0};
    for (struct slice rest = response->body; rest.len;) {
        struct slice part = message_is_event_stream(response) ? sse_data(arena, sse_next_event(&rest))
                                                              : slice_cut_line(&rest);
        buffer_add(&joined, json_text(arena, field_at(arena, json_parse(arena, part, NULL), talk->reply)));
    }
    return joined.len ? buffer_move(&joined, arena) : spoken_words(arena, response);
}
