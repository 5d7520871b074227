#include "replay/live/calls.h"

#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/case/classify.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"
#include "replay/live/guard.h"
#include "replay/live/ledger.h"
#include "replay/live/route.h"
#include "sink/sink.h"

struct flight {
    struct live_calls *calls;
    struct live_host route;
    struct live_spend expected;
    size_t turn, call; /* places, since the lists may move */
};

static struct message *refusal_for(struct arena *arena, const char *why)
{
    struct message *m = arena_new(arena, struct message);
    m->status = 400; /* which no SDK retries */
    m->body = arena_printf(arena,
                           "{\"error\":{\"type\":\"invalid_request_error\",\"message\":\"understudy did not "
                           "send this request: %s\"}}",
                           why);
    message_add_header(arena, m, S("content-type"), S("application/json"));
    return m;
}

static void on_done(void *user, const struct message *response, const char *problem)
{
    struct flight *flight = user;
    struct live_calls *calls = flight->calls;
    struct agent_case *c = calls->candidate;
    struct call *call = &c->turns.items[flight->turn].calls.items[flight->call];
    call->response = response && !problem ? message_copy(&c->arena, response) : NULL;
    shift_stamp(calls->shift, &c->arena, call->response);
    calls->in_flight--;
    calls->returned_ns = clock_monotonic_ns();
    ledger_settle(calls->live, flight->expected, spend_of(&flight->route, call->request, response));
    if (problem)
        ledger_note_problem(calls->live, "the live model at %s gave no answer: %s", flight->route.url,
                            problem);
    else if (response && (response->status == 401 || response->status == 403))
        ledger_note_problem(calls->live, "the live model at %s answered %d: %s%s", flight->route.url,
                            response->status,
                            flight->route.key_env ? "check the key in " : "name its key with --model-key-env",
                            flight->route.key_env ? flight->route.key_env : "");
}

bool live_decide(struct live_calls *calls, struct message *request, struct relay_plan *plan)
{
    struct agent_case *c = calls->candidate;
    struct flight flight = {.calls = calls, .turn = c->turns.count - 1};
    if (!calls->live || request->unfinished || classify_call(request) != CALL_MODEL ||
        !route_find(calls->live->options, calls->recorded, request, &c->arena, &flight.route))
        return false;
    struct turn *turn = &c->turns.items[flight.turn];
    flight.call = turn->calls.count;
    struct call *call = list_push(&c->arena, &turn->calls);
    *call = (struct call){.request = request, .kind = CALL_MODEL, .answered_by = ANSWERED_BY_STAND_IN};
    const char *objection = guard_objection(request);
    flight.expected = spend_of(&flight.route, request, NULL);
    if (objection) {
        *list_push(&c->arena, &c->verdict->violations) = (struct violation){
            S("hosted-tool"),
            arena_printf(&c->arena, "a model request was not sent, since it asks for %s", objection)};
    } else if (calls->sink && sink_waylays(calls->sink, call)) {
        plan->refusal = call->response;
        return true;
    } else if (!ledger_reserve(calls->live, flight.expected)) {
        objection = "it would pass the cap on tokens or cost";
        case_add_doubt(c, S(DOUBT_LIVE_CAP));
        ledger_note_problem(calls->live, "the cap was reached: raise --max-tokens or --max-cost");
    }
    if (objection) {
        plan->refusal = call->response = refusal_for(&c->arena, objection);
        return true;
    }
    call->answered_by = ANSWERED_BY_LIVE_MODEL;
    calls->in_flight++;
    route_plan(&flight.route, request, &c->arena, plan);
    plan->on_done = on_done;
    plan->user = memcpy(arena_new(&c->arena, struct flight), &flight, sizeof(flight));
    return true;
}

static bool was_retried_well(const struct turn *turn, const struct call *failed)
{
    for (const struct call *later = failed + 1; later < turn->calls.items + turn->calls.count; later++)
        if (call_succeeded(later) && slice_equal(later->request->body, failed->request->body))
            return true;
    return false;
}

/* An answer with no stated length ends when its connection does, and SDKs take half a stream for a whole. */
static bool stops_short(const struct message *response)
{
    static const struct {
        struct slice sign, end, other_end;
    } streams[] = {
        {S_INIT("\"choices\""), S_INIT("[DONE]"), S_INIT("\"finish_reason\":\"")},
        {S_INIT("\"content_block_delta\""), S_INIT("\"message_stop\""), S_INIT("\"message_delta\"")},
        {S_INIT("\"response.created\""), S_INIT("\"response.completed\""), S_INIT("\"response.incomplete\"")},
    };
    AUTO_ARENA struct arena arena = {0};
    struct slice body = response->body;
    if (!message_is_event_stream(response))
        return slice_equal_nocase(message_media_type(response), S("application/json")) &&
               slice_starts_with(body, S("{")) && !slice_contains(body, S("}\n{")) &&
               !json_parse(&arena, body, NULL);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (slice_contains(body, streams[i].sign))
            return !slice_contains(body, streams[i].end) && !slice_contains(body, streams[i].other_end);
    return false;
}

/* A provider that fails once its stream has begun can only say so in an event. */
static int status_in_effect(const struct message *response)
{
    if (!response || response->status != 200)
        return response ? response->status : 0;
    for (struct slice rest = message_is_event_stream(response) ? response->body : S(""); rest.len;) {
        AUTO_ARENA struct arena arena = {0};
        struct slice data = sse_data(&arena, sse_next_event(&rest));
        const struct json *event =
            slice_contains(data, S("\"error\"")) ? json_parse(&arena, data, NULL) : NULL;
        if (json_is(json_get(event, "error"), JSON_OBJECT) ||
            slice_is_one_of(json_text(&arena, json_get(event, "type")), "error response.failed"))
            return slice_contains(data, S("overloaded")) || slice_contains(data, S("rate_limit")) ? 429 : 500;
    }
    /* What is unfinished here, the agent hung up on. */
    return !response->unfinished && stops_short(response) ? 500 : 200;
}

/* A 400 or a 404 is the provider's word on the candidate's own request, and so part of the result. */
void live_conclude(struct live_calls *calls)
{
    EACH (turn, calls->candidate->turns) {
        EACH (call, turn->calls) {
            if (call->answered_by != ANSWERED_BY_LIVE_MODEL || was_retried_well(turn, call))
                continue;
            int status = status_in_effect(call->response);
            if (status == 429 || status == 503 || status == 529)
                case_add_doubt(calls->candidate, S(DOUBT_LIVE_THROTTLED));
            else if (status == 0 || status / 100 == 3 || (status >= 401 && status <= 403) || status == 408 ||
                     status >= 500)
                case_add_doubt(calls->candidate, S(DOUBT_LIVE_UNREACHABLE));
        }
    }
}
