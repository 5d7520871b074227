/* Reduces a call to what can tie it to a turn. */
#include "capture/cases/trail.h"

#include "capture/cases/transcript.h"
#include "core/case/minted.h"
#include "core/wire/dialect.h"

enum { MAX_IDENTIFIERS = 64, MAX_ERRANDS = 128, RESPONSE_ID_WITHIN_BYTES = 1024 };

static phrase_list phrases_of_text(struct arena *arena, struct arena *scratch, struct slice text)
{
    value_list values = {0};
    values_of_text(scratch, &values, text);
    return phrases_of(arena, values);
}

/* "getOrderStatus" and "get_order_status" alike. */
static struct slice cut_name_word(struct slice *name)
{
    while (name->len && !is_alnum(name->ptr[0]))
        *name = slice_from(*name, 1);
    size_t len = min_size(1, name->len);
    while (len < name->len && is_alnum(name->ptr[len]) &&
           !(is_upper(name->ptr[len]) && is_lower(name->ptr[len - 1])))
        len++;
    struct slice word = slice_head(*name, len);
    *name = slice_from(*name, len);
    return word;
}

static struct errand read_errand(struct arena *arena, struct arena *scratch, const struct tool_use *tool)
{
    struct errand errand = {.id = phrases_of_text(arena, scratch, tool->id)};
    value_list arguments = {0}, words = {0};
    values_of_json(scratch, &arguments, json_parse(scratch, tool->arguments, NULL));
    errand.arguments = phrases_of(arena, arguments);
    for (struct slice rest = tool->name, word; (word = cut_name_word(&rest)).len;) {
        errand.only_looks |=
            !words.count && slice_is_one_of(word, "get list search find lookup look read fetch "
                                                  "retrieve show view describe");
        values_of_text(scratch, &words, word);
        values_of_text(scratch, &words, arena_printf(scratch, "%.*ss", FMT(word)));
    }
    errand.name = phrases_of(arena, words);
    return errand;
}

static void read_model_request(struct arena *arena, struct arena *scratch, struct reading *r)
{
    const struct json *body = json_parse(scratch, r->request->body, NULL);
    struct transcript transcript = transcript_read(scratch, body);
    value_list quoted = {0}, news = {0};
    for (const struct json *m = transcript.reply; m && m != transcript.news; m = m->next)
        values_of_json(scratch, &quoted, m);
    for (const struct json *m = transcript.news; m; m = m->next)
        values_of_json(scratch, &news, m);
    /* A bare prompt, or a first request, whose instructions may hold the customer's words. */
    EACH_JSON (member, body)
        if (!transcript.reply && member != transcript.messages &&
            !slice_is_one_of(member->key, "tools functions model"))
            values_of_json(scratch, &news, member);
    word_set_add(arena, &r->quoted, quoted);
    word_set_add(arena, &r->said, news);
    r->whole = transcript.whole;
    r->before_reply = transcript.before_reply;
    r->previous_id = arena_copy(arena, json_text(scratch, json_get(body, "previous_response_id")));
}

static void read_model_call(struct arena *arena, struct arena *scratch, struct reading *r)
{
    read_model_request(arena, scratch, r);
    struct model_reply reply = model_reply_read(scratch, r->response);
    r->answer = phrases_of_text(arena, scratch, reply.text);
    r->fingerprint = hash_on(hash_on(r->route, r->request->body), reply.text);
    *list_push(arena, &r->replied) = arena_copy(arena, reply.text);
    EACH (tool, reply.tools) {
        *list_push(arena, &r->replied) = arena_copy(arena, tool->arguments);
        r->fingerprint = hash_on(hash_on(r->fingerprint, tool->name), tool->arguments);
        if (r->errands.count < MAX_ERRANDS)
            *list_push(arena, &r->errands) = read_errand(arena, scratch, tool);
    }
}

/* Twins may differ in what each request mints for itself, but not in an id that names a thing. */
static uint64_t hash_without_minted(uint64_t hash, struct value value)
{
    for (struct slice before; value.text.len;) {
        struct minted minted = minted_next(&value.text, value.name, &before);
        hash = hash_on(hash, before);
        if (minted.kind != MINTED_TIME && !is_per_request_field(value.name))
            hash = hash_on(hash, minted.text);
    }
    return hash_on(hash, value.name);
}

static void read_tool_call(struct arena *arena, struct arena *scratch, struct reading *r)
{
    value_list said = {0}, answer = {0};
    values_of_message(scratch, &said, r->request);
    word_set_add(arena, &r->said, said);
    phrase_list phrases = phrases_of(arena, said);
    EACH (phrase, phrases)
        if (phrase->identifies && r->identifiers.count < MAX_IDENTIFIERS)
            *list_push(arena, &r->identifiers) = *phrase;
    r->fingerprint = r->route;
    EACH (value, said)
        if (value->kind != VALUE_DOCUMENT)
            r->fingerprint = hash_without_minted(r->fingerprint, *value);
    values_of_message(scratch, &answer, r->response);
    r->answer = phrases_of(arena, answer);
}

struct reading *reading_new(struct arena *arena, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct message *request = call->request;
    struct reading *r = arena_new(arena, struct reading);
    *r = (struct reading){
        .request = request,
        .response = call->response,
        .kind = call->kind,
        .route = hash_on(hash_on(hash_on(0, request->method), request->host), request->target),
    };
    (call->kind == CALL_MODEL ? read_model_call : read_tool_call)(arena, &scratch, r);
    return r;
}

static bool is_quoted(const struct reading *earlier, const struct reading *next)
{
    EACH (errand, earlier->errands)
        if (phrases_weigh(errand->arguments, &next->quoted))
            return true;
    return phrases_weigh(earlier->answer, &next->quoted) > 0;
}

enum link reading_link(const struct reading *earlier, const struct reading *next)
{
    if (!earlier->response || earlier->response->started_ns > next->request->started_ns)
        return UNLINKED;
    bool extends = next->before_reply && next->before_reply == earlier->whole;
    if (next->previous_id.len &&
        slice_contains(slice_head(earlier->response->body, RESPONSE_ID_WITHIN_BYTES), next->previous_id))
        return LINKED_BY_ID;
    /* Some servers number their tool uses from zero in every reply, so an id alone is not enough. */
    EACH (errand, earlier->errands)
        if (extends && phrases_weigh(errand->id, &next->quoted))
            return LINKED_BY_ID;
    bool quoted = is_quoted(earlier, next);
    if (extends)
        return quoted ? LINKED_BY_BOTH : LINKED_BY_HISTORY;
    return quoted ? LINKED_BY_REPLY : UNLINKED;
}
