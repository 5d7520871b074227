/* The life of a turn: open, then working on or just answered, then done. */
#include "capture/cases/held.h"
#include "core/base/allowance.h"

/* More turns than this in their aftermath would cost memory and say nothing about who made a call. */
enum { MAX_TURNS_IN_AFTERMATH = 256 };
/* The first blocks of a turn and of its case, and their places in the maps. */
enum { TURN_BYTES = 2560 };

static void join_trace(struct cases *cases, struct held_turn *turn)
{
    uint8_t id[TRACE_ID_BYTES];
    if (!cases->options.port || !trace_id_read(cases, turn->request, id))
        return;
    struct trace *trace = map_get(&cases->traces, slice_at(id, sizeof(id)));
    if (!trace) {
        trace = must_alloc(sizeof(*trace));
        memcpy(trace->id, id, sizeof(id));
        map_put(&cases->traces, slice_at(trace->id, sizeof(id)), trace);
    }
    trace->turns++;
    trace->newest = turn;
    turn->trace = trace;
}

static void leave_trace(struct cases *cases, const struct held_turn *turn)
{
    struct trace *trace = turn->trace;
    if (trace && trace->newest == turn)
        trace->newest = NULL;
    if (trace && --trace->turns == 0)
        free(map_remove(&cases->traces, slice_at(trace->id, sizeof(trace->id))));
}

void turn_set_phase(struct cases *cases, struct held_turn *turn, enum turn_phase phase)
{
    if (turn->phase != TURN_DONE)
        TAILQ_REMOVE(&cases->turns[turn->phase], turn, link);
    if (phase != TURN_DONE)
        TAILQ_INSERT_TAIL(&cases->turns[phase], turn, link);
    cases->turns_in_aftermath -= turn->phase == TURN_IN_AFTERMATH;
    cases->turns_in_aftermath += phase == TURN_IN_AFTERMATH;
    turn->worked_on |= phase == TURN_WORKING;
    turn->phase = phase;
}

struct held_turn *turn_begin(struct cases *cases, const struct exchange *exchange)
{
    struct arena arena = {0};
    struct held_turn *turn = arena_new(&arena, struct held_turn);
    *turn = (struct held_turn){
        .arena = arena,
        .serial = ++cases->serial,
        .request = exchange->request,
        .client = exchange->client,
        .phase = TURN_DONE,
        .started_ns = exchange->request->started_ns,
        .active_ns = cases->now_ns,
        .has_gap = was_overtaken(exchange->request, cases->untraced_call_ns),
        .left_out = filter_turn(cases, exchange->request),
        .is_poll = only_asks(exchange->request) && handles_find_job(cases, exchange->request),
    };
    if (!is_probe(turn))
        cases->turns_changed_ns = cases->now_ns;
    tally(cases, CASES_turns);
    turn_set_phase(cases, turn, TURN_OPEN);
    join_trace(cases, turn);
    agent_address_add(&cases->blind_spots, exchange->server);
    return turn;
}

static enum turn_phase phase_after_answer(const struct cases *cases, const struct held_turn *turn)
{
    if (!cases->options.port || is_probe(turn))
        return TURN_DONE;
    /* A client that hangs up does not stop the agent. */
    if (!turn->response || turn->response->unfinished)
        return only_asks(turn->request) ? TURN_IN_AFTERMATH : TURN_WORKING;
    if (turn->is_poll || (only_asks(turn->request) && turn->claims.count == 0))
        return TURN_IN_AFTERMATH; /* a poll is answered 202 as well */
    int status = turn->response->status;
    bool acknowledged =
        status == 202 || (cases->answers_early && status / 100 == 2 && turn->calls.count == 0);
    return acknowledged ? TURN_WORKING : TURN_IN_AFTERMATH;
}

/* Or a job that is over would rival every call of the next 30 seconds. */
static void note_poll(struct cases *cases, const struct held_turn *poll)
{
    struct held_turn *issuer = handles_find_job(cases, poll->request);
    if (!issuer || issuer->phase != TURN_WORKING || job_state_read(poll->response) != JOB_OVER)
        return;
    issuer->finished = true;
    issuer->active_ns = cases->now_ns;
    turn_set_phase(cases, issuer, TURN_IN_AFTERMATH);
}

/* That a job was still running is a matter of timing, which a replay cannot repeat. */
static void supersede_poll(struct held_turn *earlier, const struct held_turn *poll)
{
    if (earlier && earlier->is_poll && earlier->left_out == KEPT && earlier->claims.count == 0 &&
        slice_equal(earlier->request->target, poll->request->target) &&
        job_state_read(earlier->response) == JOB_RUNNING)
        earlier->left_out = CASES_turn_superseded_poll;
}

void turn_end(struct cases *cases, struct held_turn *turn, struct exchange *exchange)
{
    turn->request = exchange->request;
    turn->response = exchange->response;
    turn->ended_ns = turn->response ? turn->response->ended_ns : cases->now_ns;
    turn->active_ns = cases->now_ns;
    if (!is_probe(turn))
        cases->turns_changed_ns = cases->now_ns;
    size_t bytes = exchange->arena.held_bytes + TURN_BYTES;
    turn->bytes += bytes;
    cases->held_bytes += bytes;
    turn->has_gap |= exchange->shed;
    arena_absorb(&turn->arena, &exchange->arena);
    exchange_free(exchange);

    turn_set_phase(cases, turn, phase_after_answer(cases, turn));
    if (turn->is_poll)
        note_poll(cases, turn);
    allowance.exceeded = false;
    conversation_join(cases, turn);
    if (allowance.exceeded) { /* its conversation's id may be in what could not be parsed */
        turn->has_gap = true;
        spans_add(&cases->blind_spots.lost_turns, (struct span){turn->started_ns, turn->ended_ns});
    }
    if (turn->is_poll)
        supersede_poll(turn->previous, turn);
    beginnings_read_history(&cases->beginnings, turn);
    turn->has_gap |= allowance.exceeded;
    schedule_case(cases, turn->owner);
    make_room(cases);
}

void turn_touch(struct cases *cases, struct held_turn *turn)
{
    /* Or a poller on the same host would keep the last turn working for ever. */
    if (turn->owner &&
        (turn->finished || is_probe(turn) || has_passed(cases, LONGEST_WAIT_NS, turn->ended_ns)))
        return;
    turn->active_ns = cases->now_ns;
    if (!turn->owner)
        return;
    turn_set_phase(cases, turn, TURN_WORKING);
    turn->owner->active_ns = cases->now_ns;
    schedule_case(cases, turn->owner);
}

static void retire(struct cases *cases, struct held_turn *turn)
{
    turn_set_phase(cases, turn, TURN_DONE);
    schedule_case(cases, turn->owner);
}

void turns_age(struct cases *cases)
{
    struct held_turn *turn;
    while ((turn = TAILQ_FIRST(&cases->turns[TURN_WORKING])) &&
           has_passed(cases, WORK_PAUSE_NS, turn->active_ns))
        retire(cases, turn);
    while ((turn = TAILQ_FIRST(&cases->turns[TURN_IN_AFTERMATH])) &&
           (cases->turns_in_aftermath > MAX_TURNS_IN_AFTERMATH ||
            has_passed(cases, AFTERMATH_NS, turn->active_ns)))
        retire(cases, turn);
}

void turn_forget(struct cases *cases, struct held_turn *turn)
{
    turn_set_phase(cases, turn, TURN_DONE);
    leave_trace(cases, turn);
    handles_forget(cases, turn);
    cases->held_bytes -= turn->bytes;
}
