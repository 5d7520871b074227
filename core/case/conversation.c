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
            return rank;
    return 0;
}

static unsigned rank_of_name(struct slice name, enum name_match match)
{
    char folded[MAX_NAME_BYTES];
    name = fold_name(name, folded);
    bool is_id = drop_suffix(&name, S("uuid")) || drop_suffix(&name, S("id"));
    return is_id ? rank_of_noun(name, match) : 0;
}

/* Clients send such words before they have an id. Taken for one, they would join strangers' turns. */
static bool is_placeholder(struct slice id)
{
    return slice_is_one_of(id, "null nil none undefined new 0 -1 00000000-0000-0000-0000-000000000000");
}

/* Among equals the first found stays. */
static void offer(struct conversation_mark *best, unsigned rank, struct slice id)
{
    if (rank > best->rank && slice_trim(id).len && id.len <= MAX_CONVERSATION_ID_BYTES && !is_placeholder(id))
        *best = (struct conversation_mark){id, rank};
}

static void search_object(struct arena *arena, const struct json *object, unsigned depth,
                          struct conversation_mark *best)
{
    if (!json_is(object, JSON_OBJECT) || depth > MAX_DEPTH)
        return;
    EACH_JSON (member, object) {
        unsigned rank = rank_of_name(json_key(arena, member), WHOLE_NAME);
        if (rank)
            offer(best, rank, json_text(arena, member));
    }
    /* Arrays are left alone: a list of conversations belongs to none of them. */
    EACH_JSON (member, object) {
        if (member->type != JSON_OBJECT)
            continue;
        char folded[MAX_NAME_BYTES];
        struct slice name = fold_name(json_key(arena, member), folded);
        unsigned rank = slice_equal(name, S("context")) ? 0 : rank_of_noun(name, WHOLE_NAME);
        if (rank)
            offer(best, rank, json_text(arena, json_get(member, "id")));
        search_object(arena, member, depth + 1, best);
    }
}

static void search_json(struct arena *arena, struct slice text, struct conversation_mark *best)
{
    if (slice_starts_with(slice_trim(slice_without_bom(text)), S("{")))
        search_object(arena, json_parse(arena, text, NULL), 1, best);
}

static void search_form(struct arena *arena, struct slice form, struct conversation_mark *best)
{
    for (struct slice name, value; form_next(&form, &name, &value);) {
        unsigned rank = rank_of_name(url_decode(arena, name, URL_FORM), WHOLE_NAME);
        if (rank)
            offer(best, rank, url_decode(arena, value, URL_FORM));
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
                          struct slice (*next)(struct arena *, struct slice *),
                          struct conversation_mark *best)
{
    for (unsigned seen = 0; rest.len && seen < MAX_EDGE_EVENTS;) {
        struct slice data = next(arena, &rest);
        seen += data.len > 0;
        search_json(arena, data, best);
    }
    if (rest.len > TAIL_BYTES) {
        rest = slice_from(rest, rest.len - TAIL_BYTES);
        slice_cut_line(&rest);
    }
    while (rest.len && !best->rank)
        search_json(arena, next(arena, &rest), best);
}

static void search_body(struct arena *arena, const struct message *m, struct conversation_mark *best)
{
    struct slice type = message_media_type(m);
    if (message_is_event_stream(m))
        search_stream(arena, m->body, next_event_data, best);
    else if (slice_is_one_of(type, "application/x-ndjson application/ndjson application/jsonl"))
        search_stream(arena, m->body, next_json_line, best);
    else if (slice_equal_nocase(type, S("application/x-www-form-urlencoded")) &&
             !slice_starts_with(slice_trim(m->body), S("{"))) /* `curl -d` labels JSON as a form */
        search_form(arena, m->body, best);
    else
        search_json(arena, m->body, best);
}

struct conversation_mark conversation_find(struct arena *arena, const struct message *m)
{
    struct conversation_mark best = {0};
    if (!m)
        return best;
    search_body(arena, m, &best);
    search_form(arena, target_query(m->target), &best);
    EACH (header, m->headers)
        offer(&best, rank_of_name(header->name, ANY_PREFIX), header->value);
    return best;
}

struct slice conversation_id(struct arena *arena, const struct message *m)
{
    return conversation_find(arena, m).id;
}
