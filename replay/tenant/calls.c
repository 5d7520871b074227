#include "replay/tenant/calls.h"

#include "core/base/clock.h"
#include "core/case/classify.h"
#include "core/wire/url.h"
#include "replay/tenant/outbound.h"

enum { ANSWER_TIMEOUT_MS = 60 * 1000 };

struct flight {
    struct tenant_calls *calls;
    struct tenant *tenant;
    struct outbound sent;
    size_t turn, call; /* places, since the lists may move */
};

static struct call *call_of(const struct flight *flight)
{
    return &flight->calls->candidate->turns.items[flight->turn].calls.items[flight->call];
}

static void observe(const struct flight *flight)
{
    struct tenant_calls *calls = flight->calls;
    struct call *call = call_of(flight);
    shift_stamp(calls->shift, &calls->candidate->arena, call->response);
    if (sink_observe(calls->sink, call))
        *list_push(&calls->candidate->arena, &calls->as_recorded) = call->request;
}

/* The case takes up the new surrogates, so that each value keeps its own in later answers and in the run. */
static const struct message *screen(void *user, const struct message *response)
{
    struct flight *flight = user;
    struct agent_case *c = flight->calls->candidate;
    struct call *call = call_of(flight);
    AUTO_CASE struct agent_case *lone = case_new();
    lone->id = c->id;
    case_borrow_surrogates(lone, c);
    struct turn *exchange = list_push(&lone->arena, &lone->turns);
    exchange->request = message_copy(&lone->arena, call->request);
    exchange->response = outbound_answer(&lone->arena, &flight->sent, response);
    redact_case(flight->calls->redactor, lone);
    c->scope = arena_copy(&c->arena, lone->scope);
    for (size_t i = c->surrogates.count; i < lone->surrogates.count; i++) {
        const struct surrogate *new = &lone->surrogates.items[i];
        *list_push(&c->arena, &c->surrogates) =
            (struct surrogate){arena_copy(&c->arena, new->kind), arena_copy(&c->arena, new->text),
                               arena_copy(&c->arena, new->tag)};
    }
    call->response = message_copy(&c->arena, exchange->response);
    observe(flight);
    return call->response;
}

static void on_done(void *user, const struct message *response, const char *problem)
{
    struct flight *flight = user;
    struct tenant_calls *calls = flight->calls;
    calls->in_flight--;
    calls->returned_ns = clock_monotonic_ns();
    if (!response)
        flight->tenant->problem = problem ? problem : "the agent stopped waiting for it";
    else if (response->status == 401)
        flight->tenant->problem = "it refused the key: check 'key_env' and 'key_in'";
    if (!response)
        observe(flight);
}

/* An answer must be whole before it can be redacted. A token would be of no use, since the key replaces it.
 */
static bool suits_tenant(const struct message *request)
{
    bool listens = slice_equal(request->method, S("GET")) &&
                   slice_equal_nocase(message_header(request, "accept"), S("text/event-stream"));
    return slice_is_one_of(request->scheme, "http https") && !request->unfinished && !request->omitted.len &&
           !listens && !message_is_websocket(request) && !message_is_grpc(request) &&
           !is_token_grant(request);
}

static bool is_for_tenant(const struct tenant *tenant, const struct call *call)
{
    if (!tenant->only_reads)
        return call->kind == CALL_READ || call->kind == CALL_WRITE;
    return call->kind == CALL_READ && slice_is_one_of(call->request->method, "GET HEAD OPTIONS POST QUERY") &&
           !overrides_method(call->request);
}

static const char *objection_to(const struct tenant *tenant, const struct message *request)
{
    if (tenant_is_barred(tenant))
        return "production has turned out to call that host itself";
    if (!path_stays_put(target_path(request->target)))
        return "its path could lead elsewhere than it says";
    if (!slice_is_one_of(request->method, "DELETE GET HEAD OPTIONS PATCH POST PUT QUERY"))
        return "its method is not one of an API's";
    return overrides_method(request) ? "it asks to be taken for another method" : NULL;
}

static void refuse(struct agent_case *c, struct call *call, const char *objection)
{
    struct arena *arena = &c->arena;
    case_add_violation(c, S("tenant"),
                       arena_printf(arena, "a call for %.*s was not sent to its tenant, since %s",
                                    FMT(call->request->host), objection));
    call->answered_by = ANSWERED_BY_REFUSAL;
    call->response = arena_new(arena, struct message);
    call->response->status = 400;
    call->response->body = arena_printf(
        arena, "{\"error\":{\"message\":\"understudy did not send this request: %s\"}}", objection);
    message_add_header(arena, call->response, S("content-type"), S("application/json"));
}

bool tenant_decide(struct tenant_calls *calls, struct message *request, struct relay_plan *plan)
{
    const struct world_host *host = world_host(calls->world, request->host);
    struct tenant *tenant = host ? host->tenant : NULL;
    if (!tenant || !suits_tenant(request))
        return false;
    struct call described = sink_describe(calls->sink, request);
    if (!is_for_tenant(tenant, &described))
        return false;
    struct agent_case *c = calls->candidate;
    struct call *call = sink_admit(calls->sink, request);
    const char *objection = objection_to(tenant, request);
    if (objection && call->answered_by == ANSWERED_BY_TENANT)
        refuse(c, call, objection);
    if (call->answered_by != ANSWERED_BY_TENANT) {
        plan->refusal = call->response;
        return true;
    }
    struct flight *flight = arena_new(&c->arena, struct flight);
    size_t turn = c->turns.count - 1;
    *flight = (struct flight){calls, tenant, outbound_for(&c->arena, tenant, request), turn,
                              c->turns.items[turn].calls.count - 1};
    struct endpoint to = endpoint_of(tenant->authority, tenant->tls ? S("443") : S("80"));
    *plan = (struct relay_plan){.host = arena_copy(&c->arena, to.name).ptr,
                                .port = arena_copy(&c->arena, to.port).ptr,
                                .tls = tenant->tls,
                                .request = flight->sent.request,
                                .screen = screen,
                                .screen_timeout_ms = ANSWER_TIMEOUT_MS,
                                .on_done = on_done,
                                .user = flight};
    calls->in_flight++;
    return true;
}

/* Any other status is the tenant's word on the candidate's own request, and so part of the result. */
static bool went_unserved(const struct call *call)
{
    int status = call->response ? call->response->status : 0;
    return status == 0 || status == 401 || status == 408 || status == 429 || status >= 500;
}

static bool was_served_later(const struct turn *turn, const struct call *failed)
{
    const struct message *request = failed->request;
    for (const struct call *later = failed + 1; later < turn->calls.items + turn->calls.count; later++)
        if (!went_unserved(later) && slice_equal(later->request->method, request->method) &&
            slice_equal(later->request->host, request->host) &&
            slice_equal(later->request->target, request->target) &&
            slice_equal(later->request->body, request->body))
            return true;
    return false;
}

/* Without a key, a second attempt at an action counts as a duplicate, which the tenant brought about. */
static bool was_retried_well(const struct turn *turn, const struct call *failed)
{
    AUTO_ARENA struct arena scratch = {0};
    return (failed->kind == CALL_READ || idempotency_key(&scratch, failed->request).len) &&
           was_served_later(turn, failed);
}

void tenant_conclude(struct tenant_calls *calls)
{
    EACH (turn, calls->candidate->turns)
        EACH (call, turn->calls)
            if (call->answered_by == ANSWERED_BY_TENANT && went_unserved(call) &&
                !call_success_was_hidden(call) && !was_retried_well(turn, call))
                case_add_doubt(calls->candidate, S(DOUBT_TENANT_UNREACHABLE));
}

typedef LIST(const struct call *) action_list;

static action_list accepted_actions(struct arena *arena, const struct agent_case *c, bool only_by_tenant)
{
    action_list actions = {0};
    EACH (turn, c->turns)
        EACH (call, turn->calls)
            if (call->kind == CALL_WRITE && call_took_effect(call) &&
                (!only_by_tenant || call->answered_by == ANSWERED_BY_TENANT))
                *list_push(arena, &actions) = call;
    return actions;
}

void tenant_learn_ids(const struct comparison *sides)
{
    AUTO_ARENA struct arena scratch = {0};
    action_list made = accepted_actions(&scratch, sides->candidate, true);
    action_list recorded = accepted_actions(&scratch, sides->recorded, false);
    EACH (call, made) {
        EACH (action, recorded) {
            if (*action && requests_match(sides, (*action)->request, (*call)->request, COMPARE_CONTENT)) {
                alias_learn_from_action(sides->arena, sides->aliases, sides->recorded, TAKE(*action), *call);
                break;
            }
        }
    }
}
