#include "core/case/conversation.h"

#include "core/base/json.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"

enum {
    MAX_DEPTH = 4,       /* reaches "params.message.metadata.thread_id" */
    MAX_EDGE_EVENTS = 8, /* a stream names its conversation as it opens, or as it closes */
    TAIL_BYTES = 16 * 1024,
    MAX_NAME_BYTES = 64,
};

/* What a conversation is called, from the widest meaning to the narrowest. */
static const struct slice nouns[] = {
    S_INIT("session"), S_INIT("context"), S_INIT("dialogue"), S_INIT("dialog"),       S_INIT("chat"),
    S_INIT("thread"),  S_INIT("conv"),    S_INIT("convo"),    S_INIT("conversation"),
};

/* A login may span many conversations, so its cookie ranks below every noun. */
enum { RANK_OF_LOGIN = 1, RANK_OF_CHOSEN_NAME = RANK_OF_LOGIN + COUNT_OF(nouns) + 1 };

struct search {
    struct slice chosen_name;
    struct conversation_mark mark;
};

/* "X-Session-ID", "sessionId" and "session_id" differ only in what this leaves out. */
static struct slice fold_name(struct slice name, char folded[MAX_NAME_BYTES])
{
    size_t len = 0;
    for (size_t i = 0; i < name.len && name.len <= MAX_NAME_BYTES; i++)
        if (is_alnum(name.ptr[i]))
            folded[len++] = to_lower(name.ptr[i]);
    return slice_at(folded, len);
}

static bool drop_suffix(struct slice *name, struct slice suffix)
{
    bool found = slice_ends_with(*name, suffix);
    name->len -= found ? suffix.len : 0;
    return found;
}

/* Vendors put their own name before a header's; a field such as "checkout_session_id" is another thing. */
enum name_match { WHOLE_NAME, ANY_PREFIX };

static unsigned rank_of_noun(struct slice noun, enum name_match match)
{
    if (slice_equal(noun, S("chatsession")))
        noun = S("chat");
    for (unsigned rank = COUNT_OF(nouns); rank > 0; rank--)
        if (match == ANY_PREFIX ? slice_ends_with(noun, nouns[rank - 1]) : slice_equal(noun, nouns[rank - 1]))
            return RANK_OF_LOGIN + rank;
    return 0;
}

static unsigned rank_of_name(const struct search *search, struct slice name, enum name_match match)
{
    if (name.len && slice_equal_nocase(name, search->chosen_name))
        return RANK_OF_CHOSEN_NAME;
    if (!name.len || (is_alnum(name.ptr[name.len - 1]) && to_lower(name.ptr[name.len - 1]) != 'd'))
        return 0; /* spares most names the folding */
    char folded[MAX_NAME_BYTES];
    name = fold_name(name, folded);
    bool is_id = drop_suffix(&name, S("uuid")) || drop_suffix(&name, S("id"));
    return is_id ? rank_of_noun(name, match) : 0;
}

/* Clients send such words before they have an id. Taken for one, they would join strangers' turns. */
static bool is_placeholder(struct slice id)
{
    return slice_is_one_of(id,
                           "null nil none undefined new deleted 0 -1 00000000-0000-0000-0000-000000000000");
}

/* Among equals the first found stays. */
static void offer(struct search *search, unsigned rank, struct slice id)
{
    if (rank > search->mark.rank && slice_trim(id).len && id.len <= MAX_CONVERSATION_ID_BYTES &&
        !is_placeholder(id))
        search->mark = (struct conversation_mark){id, rank};
}

static void search_object(struct arena *arena, const struct json *object, unsigned depth,
                          struct search *search)
{
    if (!json_is(object, JSON_OBJECT) || depth > MAX_DEPTH)
        return;
    EACH_JSON (member, object) {
        unsigned rank = rank_of_name(search, json_key(arena, member), WHOLE_NAME);
        if (rank)
            offer(search, rank, json_text(arena, member));
    }
    /* Arrays are left alone: a list of conversations belongs to none of them. */
    EACH_JSON (member, object) {
        if (member->type != JSON_OBJECT)
            continue;
        char folded[MAX_NAME_BYTES];
        struct slice name = fold_name(json_key(arena, member), folded);
        unsigned rank = slice_equal(name, S("context")) ? 0 : rank_of_noun(name, WHOLE_NAME);
        if (rank)
            offer(search, rank, json_text(arena, json_get(member, "id")));
        search_object(arena, member, depth + 1, search);
    }
}

static void search_json(struct arena *arena, struct slice text, struct search *search)
{
    if (slice_starts_with(slice_trim(slice_without_bom(text)), S("{")))
        search_object(arena, json_parse(arena, text, NULL), 1, search);
}

static void search_form(struct arena *arena, struct slice form, struct search *search)
{
    for (struct slice name, value; form_next(&form, &name, &value);) {
        unsigned rank = rank_of_name(search, url_decode(arena, name, URL_FORM), WHOLE_NAME);
        if (rank)
            offer(search, rank, url_decode(arena, value, URL_FORM));
    }
}

static struct slice next_json_line(struct arena *arena UNUSED, struct slice *rest)
{
    return slice_cut_line(rest);
}

static struct slice next_event_data(struct arena *arena, struct slice *rest)
{
    return sse_data(arena, sse_next_event(rest));
}

static void search_stream(struct arena *arena, struct slice rest,
                          struct slice (*next)(struct arena *, struct slice *), struct search *search)
{
    for (unsigned seen = 0; rest.len && seen < MAX_EDGE_EVENTS;) {
        struct slice data = next(arena, &rest);
        seen += data.len > 0;
        search_json(arena, data, search);
    }
    if (rest.len > TAIL_BYTES) {
        rest = slice_from(rest, rest.len - TAIL_BYTES);
        slice_cut_line(&rest);
    }
    while (rest.len && !search->mark.rank)
        search_json(arena, next(arena, &rest), search);
}

static void search_body(struct arena *arena, const struct message *m, struct search *search)
{
    struct slice type = message_media_type(m);
    if (message_is_event_stream(m))
        search_stream(arena, m->body, next_event_data, search);
    else if (slice_is_one_of(type, "application/x-ndjson application/ndjson application/jsonl"))
        search_stream(arena, m->body, next_json_line, search);
    else if (slice_equal_nocase(type, S("application/x-www-form-urlencoded")) &&
             !slice_starts_with(slice_trim(m->body), S("{"))) /* `curl -d` labels JSON as a form */
        search_form(arena, m->body, search);
    else
        search_json(arena, m->body, search);
}

static void search_cookie(struct slice cookie, struct search *search)
{
    struct slice name = slice_trim(slice_cut(&cookie, '='));
    unsigned rank = rank_of_name(search, name, ANY_PREFIX);
    char folded[MAX_NAME_BYTES];
    name = fold_name(name, folded);
    if (!rank && (slice_ends_with(name, S("session")) || slice_ends_with(name, S("sessiontoken")) ||
                  slice_is_one_of(name, "sid hostsid securesid connectsid phpsessid sessid sess")))
        rank = RANK_OF_LOGIN;
    if (rank == rank_of_noun(S("session"), WHOLE_NAME)) /* JSESSIONID is a login too */
        rank = RANK_OF_LOGIN;
    if (!slice_equal(slice_trim(cookie), S("\"\"")))
        offer(search, rank, slice_trim(cookie));
}

static unsigned rank_of_collection(struct slice segment)
{
    char folded[MAX_NAME_BYTES];
    segment = fold_name(segment, folded);
    /* What follows "/chat" is mostly a verb or a model, and "/context" is anything. */
    bool plural = drop_suffix(&segment, S("s"));
    unsigned rank = rank_of_noun(segment, WHOLE_NAME);
    return rank && (plural || slice_is_one_of(segment, "conversation thread session")) ? rank : 0;
}

/* "/threads/search" and "/threads/runs/stream" name no thread; "/threads/abc/messages" does. */
static bool is_id_in_path(struct slice segment, struct slice rest)
{
    if (segment.len <= 3 && slice_starts_with(segment, S("v")))
        return false;
    for (size_t i = 0; i < segment.len; i++)
        if (is_digit(segment.ptr[i]))
            return true;
    return slice_is_one_of(slice_cut(&rest, '/'), "messages message turns runs chat reply") &&
           !slice_is_one_of(segment, "current latest default me");
}

static void search_path(struct arena *arena, struct slice path, struct search *search)
{
    for (unsigned rank = 0; path.len;) {
        struct slice segment = slice_cut(&path, '/');
        struct slice method = segment, id = slice_cut(&method, ':'); /* "/sessions/7:detectIntent" */
        if (rank && is_id_in_path(id, path))
            offer(search, rank, url_decode(arena, is_id_in_path(method, S("")) ? segment : id, URL_PATH));
        rank = rank_of_collection(segment);
    }
}

static void search_header(struct arena *arena, struct header header, struct search *search)
{
    if (slice_equal_nocase(header.name, S("cookie"))) {
        while (header.value.len)
            search_cookie(slice_cut(&header.value, ';'), search);
    } else if (slice_equal_nocase(header.name, S("set-cookie"))) {
        search_cookie(slice_cut(&header.value, ';'), search);
    } else if (slice_equal_nocase(header.name, S("location"))) {
        search_path(arena, target_path(header.value), search);
    } else {
        offer(search, rank_of_name(search, header.name, ANY_PREFIX), header.value);
    }
}

struct conversation_mark conversation_find_named(struct arena *arena, const struct message *m,
                                                 const char *name)
{
    struct search search = {.chosen_name = slice_of(name)};
    if (!m)
        return search.mark;
    search_body(arena, m, &search);
    search_form(arena, target_query(m->target), &search);
    search_path(arena, target_path(m->target), &search);
    EACH (header, m->headers)
        search_header(arena, *header, &search);
    return search.mark;
}

struct conversation_mark conversation_find(struct arena *arena, const struct message *m)
{
    return conversation_find_named(arena, m, NULL);
}

struct conversation_mark conversation_find_created(struct arena *arena, const struct message *request,
                                                   const struct message *response)
{
    struct search search = {0};
    unsigned rank = rank_of_collection(target_last_segment(request->target));
    if (rank && response && slice_equal(request->method, S("POST")))
        offer(&search, rank, json_text(arena, json_get(json_parse(arena, response->body, NULL), "id")));
    return search.mark;
}

struct slice conversation_id(struct arena *arena, const struct message *m)
{
    return conversation_find(arena, m).id;
}
