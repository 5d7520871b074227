/* What a response hands out, by which a later request leads back to it: a job, a cookie, or the reply itself.
 */
#include "capture/cases/held.h"

#include "capture/cases/transcript.h"
#include "core/wire/dialect.h"
#include "core/wire/url.h"

enum { DISTINCTIVE_LEN = 8, MAX_HANDLES_PER_KIND = 8 };
enum handle_kind { HANDLE_JOB = 1, HANDLE_LOCATION, HANDLE_COOKIE };

struct handle {
    uint64_t key;
    struct held_turn *issuer;
    bool shared; /* two cases were given it, so it leads to neither */
};

static struct handle *find(const struct cases *cases, uint64_t key)
{
    return map_get(&cases->handles, slice_at(&key, sizeof(key)));
}

static struct held_turn *issuer_of(const struct cases *cases, uint64_t key)
{
    const struct handle *handle = find(cases, key);
    return handle && !handle->shared ? handle->issuer : NULL;
}

static void issue(struct cases *cases, struct held_turn *turn, uint64_t key)
{
    const struct handle *old = find(cases, key);
    struct handle *handle = arena_new(&turn->arena, struct handle);
    *handle = (struct handle){key, turn, old && (old->shared || old->issuer->owner != turn->owner)};
    *list_push(&turn->arena, &turn->handles) = handle;
    map_put(&cases->handles, slice_at(&handle->key, sizeof(handle->key)), handle);
    turn->owner->has_handles = true;
}

void handles_forget(struct cases *cases, struct held_turn *turn)
{
    EACH (handle, turn->handles)
        if (find(cases, (*handle)->key) == *handle)
            map_remove(&cases->handles, slice_at(&(*handle)->key, sizeof((*handle)->key)));
    turn->handles.count = 0;
}

static bool speaks_of_a_job(struct slice name)
{
    static const char *const nouns[] = {"job", "task", "run", "operation", "execution", "status", "result"};
    for (size_t i = 0; i < COUNT_OF(nouns); i++)
        if (slice_starts_with_nocase(name, slice_of(nouns[i])))
            return true;
    return false;
}

/* A short id such as "7" could be anything's. */
static struct held_turn *issuer_of_job(const struct cases *cases, struct slice name, struct slice id)
{
    return id.len >= DISTINCTIVE_LEN || speaks_of_a_job(name) ? issuer_of(cases, hash_on(HANDLE_JOB, id))
                                                              : NULL;
}

struct held_turn *handles_find_job(const struct cases *cases, const struct message *request)
{
    if (cases->handles.count == 0)
        return NULL;
    struct held_turn *issuer = issuer_of(cases, hash_on(HANDLE_LOCATION, request->target));
    struct slice path = target_path(request->target), query = target_query(request->target), name = {0}, id;
    for (; !issuer && path.len; name = id) {
        id = slice_cut(&path, '/');
        issuer = issuer_of_job(cases, name, id);
    }
    while (!issuer && form_next(&query, &name, &id))
        issuer = issuer_of_job(cases, name, id);
    return issuer;
}

static void issue_location(struct cases *cases, struct held_turn *turn, struct slice url)
{
    size_t scheme_end = slice_find(url, S("://"));
    if (scheme_end != NOT_FOUND && url.ptr[0] != '/') {
        url = slice_from(url, scheme_end + strlen("://"));
        url = slice_from(url, slice_find_byte(url, '/'));
    }
    if (url.len > 1 && !slice_equal(url, turn->request->target))
        issue(cases, turn, hash_on(HANDLE_LOCATION, url));
}

static void issue_jobs(struct cases *cases, struct arena *arena, struct held_turn *turn)
{
    /* Spares the parsing of most answers, and of streams. */
    enum { MAX_RECEIPT_BYTES = 4096 };
    int status = turn->response->status;
    if (status / 100 != 2 || only_asks(turn->request))
        return;
    issue_location(cases, turn, message_header(turn->response, "location"));
    issue_location(cases, turn, message_header(turn->response, "operation-location"));
    value_list answer = {0};
    if (status == 202 || turn->response->body.len <= MAX_RECEIPT_BYTES)
        values_of_message(arena, &answer, turn->response);
    size_t issued = 0;
    EACH (value, answer) {
        bool is_id = slice_ends_with_nocase(value->name, S("id")) &&
                     (speaks_of_a_job(value->name) ||
                      (status == 202 && slice_is_one_of(value->name, "id uuid request_id requestId")));
        bool is_url = status == 202 && slice_ends_with_nocase(value->name, S("url"));
        if ((is_id || is_url) && issued++ == MAX_HANDLES_PER_KIND)
            return;
        if (is_id)
            issue(cases, turn, hash_on(HANDLE_JOB, value->text));
        else if (is_url)
            issue_location(cases, turn, value->text);
    }
}

enum job_state job_state_read(const struct message *response)
{
    if (!response || response->status >= 400)
        return JOB_UNKNOWN;
    if (response->status == 202 || response->status == 303)
        return response->status == 202 ? JOB_RUNNING : JOB_OVER;
    AUTO_ARENA struct arena scratch = {0};
    value_list values = {0};
    values_of_message(&scratch, &values, response);
    EACH (value, values) {
        if (!slice_is_one_of(value->name, "status state"))
            continue;
        if (slice_is_one_of(value->text,
                            "done complete completed finished succeeded failed cancelled canceled"))
            return JOB_OVER;
        if (slice_is_one_of(value->text,
                            "running pending queued processing working started in_progress inprogress"))
            return JOB_RUNNING;
    }
    return JOB_UNKNOWN;
}

/* Those of load balancers and trackers name a server or a browser, and a short value is a preference. */
static bool may_name_a_session(struct slice cookie)
{
    static const char *const others[] = {"AWSALB",  "AWSELB",   "ARRAffinity", "BIGip", "GCLB",
                                         "INGRESS", "SERVERID", "route",       "__cf",  "_cf",
                                         "_ga",     "lang",     "locale",      "theme"};
    struct slice name = slice_cut(&cookie, '=');
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (slice_starts_with_nocase(name, slice_of(others[i])))
            return false;
    return cookie.len >= DISTINCTIVE_LEN;
}

static struct slice cookie_set_by(const struct header *header)
{
    if (!slice_equal_nocase(header->name, S("set-cookie")))
        return S("");
    struct slice rest = header->value, cookie = slice_trim(slice_cut(&rest, ';'));
    return may_name_a_session(cookie) ? cookie : S("");
}

static struct held_turn *find_by_cookie(const struct cases *cases, const struct message *request)
{
    struct held_turn *issuer = NULL;
    EACH (header, request->headers)
        if (slice_equal_nocase(header->name, S("cookie")))
            for (struct slice rest = header->value; rest.len && !issuer;)
                issuer = issuer_of(cases, hash_on(HANDLE_COOKIE, slice_trim(slice_cut(&rest, ';'))));
    return issuer;
}

void handles_note_departure(struct cases *cases, const struct held_turn *turn)
{
    EACH (handle, turn->handles)
        if (!(*handle)->shared)
            departures_add(&cases->departures, (*handle)->key, cases->now_ns);
}

bool handles_lead_to_departed(struct cases *cases, const struct message *request)
{
    EACH (header, request->headers) {
        if (!slice_equal_nocase(header->name, S("cookie")))
            continue;
        for (struct slice rest = header->value; rest.len;) {
            uint64_t key = hash_on(HANDLE_COOKIE, slice_trim(slice_cut(&rest, ';')));
            if (departures_have(&cases->departures, key, cases->now_ns)) {
                departures_add(&cases->departures, key, cases->now_ns);
                return true;
            }
        }
    }
    return false;
}

struct held_turn *handles_find_issuer(const struct cases *cases, const struct message *request)
{
    struct held_turn *issuer = handles_find_job(cases, request);
    return issuer ? issuer : find_by_cookie(cases, request);
}

/* By its words, since a client may trim or escape what it sends back. 0 for no text. */
static uint32_t hash_reply(struct arena *arena, struct slice text)
{
    phrase_list phrases = phrases_of(arena, (value_list){&(struct value){.text = text}, 1, 1});
    return phrases.count ? phrases.items->whole : 0;
}

/* Customers who are told apart by their credentials are never joined, however alike they talk. */
static uint64_t key_of_history(const struct message *request, uint64_t history, uint32_t reply)
{
    return hash_on(history + reply, message_header(request, "authorization"));
}

/* The agent's own format is unknown: a likely name comes first, and then the longest text. */
static struct slice find_reply(struct arena *arena, const struct message *response, value_list answer)
{
    struct slice reply = model_reply_read(arena, response).text;
    bool best_named = false;
    if (reply.len)
        return reply;
    EACH (value, answer) {
        bool named =
            slice_is_one_of(value->name, "reply answer content message response text output delta token");
        if (value->kind == VALUE_FIELD && (named != best_named ? named : value->text.len > reply.len)) {
            reply = value->text;
            best_named = named;
        }
    }
    return reply;
}

static struct held_turn *find_by_history(struct cases *cases, struct arena *arena,
                                         const struct message *request, const struct transcript *transcript)
{
    if (!transcript->reply)
        return NULL;
    uint32_t reply = hash_reply(arena, transcript_text(arena, transcript->reply));
    uint64_t key = key_of_history(request, transcript->before_reply, reply);
    if (!find(cases, key)) /* a mirror shows no responses */
        key = key_of_history(request, transcript->before_reply, 0);
    struct held_turn *issuer = issuer_of(cases, key);
    if (issuer) /* a second request that goes on from there is another branch */
        map_remove(&cases->handles, slice_at(&key, sizeof(key)));
    return issuer;
}

struct ties handles_read(struct cases *cases, struct arena *arena, const struct held_turn *turn,
                         bool is_named)
{
    struct ties ties = {.earlier = handles_find_job(cases, turn->request)};
    if (is_named || ties.earlier)
        return ties;
    ties.earlier = find_by_cookie(cases, turn->request);
    for (size_t i = 0; turn->response && i < turn->response->headers.count && !ties.cookie.len; i++)
        ties.cookie = cookie_set_by(&turn->response->headers.items[i]);

    struct transcript transcript = transcript_read(arena, json_parse(arena, turn->request->body, NULL));
    if (!transcript.whole)
        return ties;
    if (!ties.earlier)
        ties.earlier = find_by_history(cases, arena, turn->request, &transcript);
    value_list answer = {0};
    values_of_message(arena, &answer, turn->response);
    uint32_t reply = hash_reply(arena, find_reply(arena, turn->response, answer));
    ties.history = key_of_history(turn->request, transcript.whole, reply);
    if (transcript.first_reply)
        reply = hash_reply(arena, transcript_text(arena, transcript.first_reply));
    ties.opening = arena_printf(arena, "%llx %x", (unsigned long long)transcript.opening, reply);
    return ties;
}

void handles_issue(struct cases *cases, struct arena *arena, struct held_turn *turn, const struct ties *ties)
{
    if (ties->history)
        issue(cases, turn, ties->history);
    if (!turn->response)
        return;
    if (ties->cookie.len)
        EACH (header, turn->response->headers)
            if (cookie_set_by(header).len)
                issue(cases, turn, hash_on(HANDLE_COOKIE, cookie_set_by(header)));
    issue_jobs(cases, arena, turn);
}
