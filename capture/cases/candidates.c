/* Which turns could have made a call, and when to choose among them. */
#include "capture/cases/held.h"

#include "capture/cases/trail.h"
#include "core/base/allowance.h"
#include "core/case/classify.h"
#include "core/wire/sse.h"

typedef LIST(struct held_turn *) turn_set;

struct search {
    struct arena scratch;
    const struct message *request;
    turn_set found, probes;
    const struct trace *trace; /* if set, only its turns will do */
};

static void consider(struct search *search, struct held_turn *turn)
{
    turn_set *set = is_probe(turn) && !search->trace ? &search->probes : &search->found;
    if (!search->trace || turn->trace == search->trace)
        *list_push(&search->scratch, set) = turn;
}

static bool is_dormant(const struct cases *cases, const struct held_turn *turn)
{
    /* A WebSocket may speak again after any silence. */
    return has_passed(cases, LONGEST_WAIT_NS, turn->active_ns) && !message_is_websocket(turn->request);
}

static void find_busy(const struct cases *cases, struct search *search)
{
    struct held_turn *turn;
    TAILQ_FOREACH (turn, &cases->turns[TURN_WORKING], link)
        consider(search, turn);
    TAILQ_FOREACH (turn, &cases->turns[TURN_OPEN], link)
        if (search->trace || !is_dormant(cases, turn))
            consider(search, turn);
}

static void find_in_aftermath(const struct cases *cases, struct search *search)
{
    struct held_turn *turn;
    TAILQ_FOREACH (turn, &cases->turns[TURN_OPEN], link)
        consider(search, turn);
    TAILQ_FOREACH (turn, &cases->turns[TURN_IN_AFTERMATH], link)
        consider(search, turn);
}

/* A poll only watches: while a job is at work, the calls are the job's. */
static void drop_polls(turn_set *found)
{
    if (found->count == 0 || found->items[0]->phase != TURN_WORKING)
        return;
    size_t kept = 1;
    for (size_t i = 1; i < found->count; i++)
        if (!found->items[i]->is_poll)
            found->items[kept++] = found->items[i];
    found->count = kept;
}

/* A health check may look at what the agent depends on. What it looks at shows when nothing else is going on.
 */
static bool is_for_a_probe(struct cases *cases, const struct search *search)
{
    const struct message *request = search->request;
    if (search->probes.count == 0 || !only_asks(request))
        return false;
    uint64_t route = hash_on(hash_on(0, request->host), request->target);
    uint64_t *slot = &cases->probe_routes[route % PROBE_ROUTE_SLOTS];
    if (search->found.count == 0)
        *slot = route;
    return *slot == route || is_health_check(request);
}

static enum lead find_candidates(struct cases *cases, struct search *search)
{
    const struct trace *trace = search->trace;
    if (trace) {
        /* Some clients keep one trace for a whole conversation. */
        if (trace->turns > 1 || !trace->newest)
            find_busy(cases, search);
        if (search->found.count == 0 && trace->newest)
            consider(search, trace->newest);
        return LEAD_TRACE;
    }
    find_busy(cases, search);
    drop_polls(&search->found);
    if (is_for_a_probe(cases, search))
        search->found = (turn_set){search->probes.items, 1, 1};
    if (search->found.count)
        return LEAD_BUSY;
    find_in_aftermath(cases, search);
    return LEAD_AFTERMATH;
}

static void note_untraced_call(struct cases *cases, const struct message *request)
{
    cases->untraced_call_ns = cases->now_ns;
    /* The turns that are open now are not those that were open then. */
    if (was_overtaken(request, cases->turns_changed_ns))
        spans_add(&cases->blind_spots.lost_calls, (struct span){request->started_ns, cases->now_ns});
}

static void release(struct held_call *call)
{
    if (--call->references == 0)
        free(call);
}

static bool is_open_question(const struct held_call *call)
{
    if (call->candidate_count == 0 || call->lead == LEAD_AFTERMATH)
        return false;
    /* An unknown trace id counts against a turn once the agent is seen to pass trace ids on. */
    return call->candidate_count > 1 || (call->unknown_trace && call->candidates[0]->trace);
}

/* A call with no rival still tells what became of its turn's earlier ones, so it queues behind them. */
static bool needs_reading(const struct held_call *call)
{
    return is_open_question(call) ||
           (call->lead == LEAD_BUSY && call->candidate_count && call->candidates[0]->contested);
}

/* Each claim takes memory until its turn is gone. */
static bool has_room_for_claims(const struct cases *cases, turn_set found)
{
    enum { MAX_CANDIDATES = 4096 };
    if (found.count > MAX_CANDIDATES || is_full(cases))
        return false;
    EACH (turn, found)
        if (!turn_is_overgrown(cases, *turn))
            return true;
    return found.count == 0;
}

struct held_call *call_begin(struct cases *cases, struct exchange *exchange)
{
    uint8_t id[TRACE_ID_BYTES];
    bool traced = trace_id_read(cases, exchange->request, id);
    struct search search = {.request = exchange->request,
                            .trace = traced ? map_get(&cases->traces, slice_at(id, sizeof(id))) : NULL};
    cases->passes_traces_on |= search.trace != NULL;
    bool inbound = !search.trace && is_inbound(&cases->blind_spots, exchange->client, exchange->server);
    enum lead lead = inbound ? LEAD_BUSY : find_candidates(cases, &search);
    if (!inbound && !search.trace)
        note_untraced_call(cases, exchange->request);

    bool no_room = !has_room_for_claims(cases, search.found);
    for (; no_room && search.found.count; search.found.count--)
        search.found.items[search.found.count - 1]->has_gap = true;

    size_t count = search.found.count;
    struct held_call *call = must_alloc(sizeof(*call) + count * sizeof(call->candidates[0]));
    *call = (struct held_call){
        .exchange = exchange,
        .serial = ++cases->serial,
        .began_ns = cases->now_ns,
        .unknown_trace = traced && !search.trace,
        .no_room = no_room,
        .lead = lead,
        .references = count + 1,
        .candidate_count = count,
    };
    for (size_t i = 0; i < count; i++) {
        struct held_turn *turn = call->candidates[i] = search.found.items[i];
        *list_push(&turn->arena, &turn->claims) = call;
        turn->contested |= count > 1 && lead != LEAD_AFTERMATH &&
                           !(call->unknown_trace && turn->trace && cases->passes_traces_on);
        turn_charge(turn, sizeof(*call));
    }
    call->is_late = call_is_late(cases, call, id);
    cases->held_bytes += count * sizeof(*call);
    if (needs_reading(call))
        waiting_add(cases, call);
    arena_free(&search.scratch);
    tally(cases, CASES_calls);
    return call;
}

void call_end(struct cases *cases, struct held_call *call, struct exchange *exchange)
{
    call->exchange = exchange;
    allowance.exceeded = false;
    call->kind = classify_call(exchange->request);
    if (call->kind == CALL_READ)
        catalog_learn(&cases->catalog, exchange->request, exchange->response);
    else if (call->kind == CALL_WRITE && catalog_says_read_only(&cases->catalog, exchange->request))
        call->kind = CALL_READ;
    cases->calls_late |= call->is_late && call->kind != CALL_TELEMETRY;
    if (needs_reading(call))
        call->reading = reading_new(
            &exchange->arena, &(struct call){exchange->request, exchange->response, .kind = call->kind});
    call->is_partial = exchange->shed || allowance.exceeded;
    call->bytes = exchange->arena.held_bytes + sizeof(*exchange) + 4 * sizeof(struct placed_call);
    cases->held_bytes += call->bytes;
    /* While the call counts as open, so that this leaves it undecided. */
    bool fits = !call->no_room && make_room(cases);
    call->ended = true;
    if (!fits || call->candidate_count == 0)
        waiting_remove(cases, call);
    if (!fits)
        call_shed(cases, call);
    else if (!call->is_waiting)
        call_decide(cases, call);
    else if (!is_open_question(call) && call_is_sign_of_work(call->candidates[0], call))
        turn_touch(cases, call->candidates[0]);
    release(call);
}

bool call_is_subscription(const struct held_call *call)
{
    const struct message *request = call->exchange->request;
    return message_is_websocket(request) ||
           (only_asks(request) &&
            (message_is_event_stream(call->exchange->response) ||
             slice_contains(message_header(request, "accept"), S("text/event-stream"))));
}

static bool is_worth_waiting_for(const struct cases *cases, const struct held_call *call)
{
    if (!call->ended) {
        int64_t patience_ns = only_asks(call->exchange->request) ? WORK_PAUSE_NS : LONGEST_WAIT_NS;
        return !call_is_subscription(call) && !has_passed(cases, patience_ns, call->began_ns);
    }
    for (size_t i = 0; i < call->candidate_count; i++)
        if (call->candidates[i]->phase == TURN_OPEN)
            return !has_passed(cases, RIVAL_WAIT_NS, call->began_ns);
    return false;
}

bool turn_awaits_calls(const struct cases *cases, const struct held_turn *turn)
{
    EACH (claim, turn->claims)
        if ((*claim)->exchange && is_worth_waiting_for(cases, *claim))
            return true;
    return false;
}

static void withdraw(struct held_call *call, struct held_turn *turn)
{
    turn->has_gap |= !only_asks(call->exchange->request);
    size_t kept = 0;
    for (size_t i = 0; i < call->candidate_count; i++)
        if (call->candidates[i] != turn)
            call->candidates[kept++] = call->candidates[i];
    call->candidate_count = kept;
    call->lead = LEAD_AFTERMATH; /* those who remain are no surer of it than before */
}

void turn_close_claims(struct cases *cases, struct held_turn *turn)
{
    EACH (claim, turn->claims) {
        struct held_call *call = *claim;
        waiting_decide_through(cases, call);
        if (call->exchange)
            withdraw(call, turn);
        release(call);
    }
    turn->claims.count = 0;
}
