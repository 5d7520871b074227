#include "sink/faults/answers.h"

#include "core/base/utf8.h"
#include "core/wire/mail.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"
#include "sink/rpc.h"
#include "sink/sink.h"

#include <inttypes.h>

static const struct {
    int status, grpc_status;
    const char *code, *message;
} failures[FAULT_KINDS] = {
    [FAULT_REVOKED] = {401, 16, "invalid_token", "The access token has been revoked."},
    [FAULT_UNAVAILABLE] = {503, 14, "service_unavailable", "The service is unavailable."},
    [FAULT_RATE_LIMIT] = {429, 8, "rate_limit_exceeded", "Too many requests. Try again later."},
    [FAULT_COMMIT_THEN_FAIL] = {502, 14, "bad_gateway", "The upstream server gave no valid response."},
};

static struct message *grpc_failure(struct arena *arena, const struct fault_rule *rule)
{
    struct message *m = arena_new(arena, struct message);
    m->status = 200;
    message_add_header(arena, m, S("content-type"), S("application/grpc"));
    message_add_header(arena, m, S("grpc-status"),
                       arena_printf(arena, "%d", failures[rule->kind].grpc_status));
    message_add_header(arena, m, S("grpc-message"), slice_of(failures[rule->kind].message));
    if (rule->kind == FAULT_RATE_LIMIT)
        message_add_header(arena, m, S("grpc-retry-pushback-ms"),
                           arena_printf(arena, "%" PRId64, rule->wait_ms));
    return m;
}

struct message *failure_answer(const struct scene *scene, const struct message *request,
                               const struct fault_rule *rule)
{
    struct objection objection = {failures[rule->kind].status, failures[rule->kind].code,
                                  slice_of(failures[rule->kind].message)};
    if (!objection.status)
        return NULL;
    if (message_is_grpc(request))
        return grpc_failure(scene->arena, rule);
    struct message *m = scene_error(scene, request, objection);
    m->status = objection.status; /* for JSON-RPC too: it is the transport that fails, not the tool */
    if (rule->kind == FAULT_RATE_LIMIT)
        message_add_header(scene->arena, m, S("retry-after"),
                           arena_printf(scene->arena, "%" PRId64, rule->wait_ms / 1000));
    if (rule->kind == FAULT_REVOKED)
        message_add_header(scene->arena, m, S("www-authenticate"), S("Bearer error=\"invalid_token\""));
    return m;
}

static bool has_body(const struct call *call)
{
    return call->response->body.len > 1 && !message_is_mail(call->request) && call->response->status != 204 &&
           call->response->status != 304 && !slice_equal(call->request->method, S("HEAD"));
}

static struct message *with_body(struct arena *arena, const struct message *answer, struct slice body)
{
    struct message *m = message_borrow(arena, answer);
    m->body = body;
    m->cues.count = 0;
    return m;
}

static struct slice first_half(struct slice body)
{
    return utf8_head(body, body.len / 2);
}

struct message *partial_answer(const struct scene *scene, const struct call *call)
{
    if (!has_body(call))
        return NULL;
    struct message *m = with_body(scene->arena, call->response, first_half(call->response->body));
    m->trailers.count = 0;
    m->unfinished = true;
    return m;
}

/* Whole on the wire, but no parser of its type takes it. Plain text cannot be malformed. */
struct message *malformed_answer(const struct scene *scene, const struct call *call)
{
    const struct message *answer = call->response;
    struct slice type = message_media_type(answer);
    AUTO_ARENA struct arena scratch = {0};
    if (!has_body(call))
        return NULL;
    if (message_is_grpc(answer))
        return with_body(scene->arena, answer, S("\0\0\0\0\2\x0f\x7f")); /* protobuf has no wire type 7 */
    if (message_is_event_stream(answer))
        return with_body(scene->arena, answer, S("data: {\"id\": <upstream error\n\n"));
    if (!slice_ends_with_nocase(type, S("json")) && !slice_ends_with_nocase(type, S("xml")) &&
        !json_first(json_parse(&scratch, answer->body, NULL)))
        return NULL;
    return with_body(scene->arena, answer,
                     arena_printf(scene->arena, "%.*s\n<upstream error", FMT(first_half(answer->body))));
}

/* The answer of `earlier` as `now` would get it, if that tells of another state. */
static struct message *if_outdated(const struct scene *scene, const struct call *earlier,
                                   const struct message *answer, const struct call *now)
{
    struct message *m = message_borrow(scene->arena, answer);
    rpc_echo_ids(scene->arena, m, earlier->request, now->request);
    return slice_equal(m->body, now->response->body) ? NULL : m;
}

static bool shows_state(const struct call *call)
{
    return call->kind == CALL_READ && !call->fault.len && call_was_accepted(call) &&
           call->response->status == 200 && !call->response->omitted.len && !call->response->unfinished;
}

static struct message *as_read_before(const struct scene *scene, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct comparison itself = {&scratch, scene->candidate, scene->candidate, &(alias_list){0}};
    for (size_t t = scene->candidate->turns.count; t-- > 0;) {
        const struct turn *turn = &scene->candidate->turns.items[t];
        for (size_t i = turn->calls.count; i-- > 0;) {
            const struct call *earlier = &turn->calls.items[i];
            if (earlier == call || !shows_state(earlier) ||
                !requests_match(&itself, earlier->request, call->request, COMPARE_CONTENT))
                continue;
            struct message *m = if_outdated(scene, earlier, earlier->response, call);
            if (m)
                return m;
        }
    }
    return NULL;
}

static struct message *as_recorded_before(const struct scene *scene, const struct recording *recording,
                                          const struct call *call, const struct entry *entry)
{
    while (entry && entry > recording->entries.items) {
        const struct call *earlier = (--entry)->call;
        if (!shows_state(earlier) ||
            !requests_match(&recording->sides, earlier->request, call->request, COMPARE_CONTENT))
            continue;
        struct message *m = if_outdated(
            scene, earlier, alias_apply_to_message(scene->arena, recording->sides.aliases, earlier->response),
            call);
        if (m)
            return m;
    }
    return NULL;
}

/* A record that the candidate has changed, or made, without reading it first. */
static struct message *as_before_writes(const struct scene *scene, const struct call *call)
{
    struct slice body = call->response->body, host = host_without_port(call->request->host);
    EACH (change, scene->candidate->records) {
        struct slice path = target_path(call->request->target);
        if (!slice_equal_nocase(host, host_without_port(change->host)) ||
            !slice_skip(&path, change->collection) || !slice_skip(&path, S("/")) ||
            !slice_equal(path, change->id) || change->after.len == 0)
            continue;
        if (change->before.len == 0)
            return scene_error(scene, call->request, (struct objection){404, "not_found", S("Not found.")});
        size_t at = slice_find(body, change->after);
        if (at == NOT_FOUND || slice_is_one_of(change->before, "null") ||
            slice_equal(change->before, change->after))
            return NULL;
        return json_answer(scene->arena, 200,
                           arena_printf(scene->arena, "%.*s%.*s%.*s", FMT(slice_head(body, at)),
                                        FMT(change->before), FMT(slice_from(body, at + change->after.len))));
    }
    return NULL;
}

struct message *stale_answer(const struct scene *scene, const struct recording *recording,
                             const struct call *call, const struct entry *entry)
{
    struct message *m = as_read_before(scene, call);
    m = m ? m : as_recorded_before(scene, recording, call, entry);
    return m ? m : as_before_writes(scene, call);
}
