/* Chooses the turn that made a call, from its candidates. */
#include "capture/cases/held.h"
#include "core/base/allowance.h"

struct choice {
    struct held_turn *turn; /* NULL for none */
    enum placement how;
};

/*
 * An agent that passes trace ids on would have used a traced turn's. That leaves the turns that came
 * without one, for which it may have started a trace of its own. False if there are none.
 */
static bool keep_untraced(struct held_call *call)
{
    size_t kept = 0;
    for (size_t i = 0; i < call->candidate_count; i++)
        if (!call->candidates[i]->trace)
            call->candidates[kept++] = call->candidates[i];
    if (kept)
        call->candidate_count = kept;
    return kept;
}

static bool is_likelier(const struct held_turn *a, const struct held_turn *b, int64_t call_ns)
{
    if (only_asks(a->request) != only_asks(b->request))
        return only_asks(b->request);
    return last_event_before(a, call_ns) > last_event_before(b, call_ns);
}

static struct held_turn *likeliest_by_time(const struct held_call *call)
{
    struct held_turn *best = call->candidates[0];
    for (size_t i = 1; i < call->candidate_count; i++)
        if (is_likelier(call->candidates[i], best, call->exchange->request->started_ns))
            best = call->candidates[i];
    return best;
}

/*
 * No turn was at work, so the call is most likely a background job's. But when a turn was answered without
 * any call and a model is asked straight after, the agent acknowledges first and works later, as webhooks do.
 */
static struct choice choose_in_aftermath(struct cases *cases, const struct held_call *call)
{
    struct held_turn *turn = likeliest_by_time(call);
    if (call->kind != CALL_MODEL || turn->calls.count || only_asks(turn->request))
        return (struct choice){0};
    cases->answers_early |= turn->phase != TURN_OPEN && !turn->contested;
    turn_touch(cases, turn);
    return (struct choice){turn, PLACED_BY_TIME};
}

static struct choice choose_by_content(struct cases *cases, struct held_call *call, size_t count)
{
    struct held_turn *turn = count == 1 ? call->candidates[0] : twins_share_out(cases, call, count);
    bool found = count == 1 || turn;
    if (found && !(turn->confused && call->kind == CALL_WRITE)) {
        call->candidate_count = count;
        return (struct choice){turn, PLACED_BY_CONTENT};
    }
    /* What follows from a guess is a guess, between all the turns that it may have misled. */
    size_t doubted = count;
    for (size_t i = count; found && i < call->candidate_count; i++)
        if (call->candidates[i]->confused)
            call->candidates[doubted++] = call->candidates[i];
    call->candidate_count = doubted;
    for (size_t i = 0; i < count; i++)
        call->candidates[i]->confused |= call->kind == CALL_MODEL;
    if (found)
        turn->has_uncertain_call = true;
    return (struct choice){found ? turn : likeliest_by_time(call), PLACED_BY_TIME};
}

static struct choice choose(struct cases *cases, struct held_call *call)
{
    if (call->candidate_count == 0)
        return (struct choice){0};
    if (call->unknown_trace && cases->passes_traces_on) {
        struct shortlist best = call->reading ? content_narrow(cases, call) : (struct shortlist){0};
        if (best.evidence && call->lead != LEAD_AFTERMATH)
            return choose_by_content(cases, call, best.count);
        if (!keep_untraced(call))
            return (struct choice){0};
    }
    if (call->lead == LEAD_AFTERMATH)
        return choose_in_aftermath(cases, call);
    if (call->candidate_count == 1)
        return (struct choice){call->candidates[0],
                               call->lead == LEAD_TRACE ? PLACED_BY_TRACE : PLACED_BY_ONLY_TURN};
    return choose_by_content(cases, call, content_narrow(cases, call).count);
}

static bool is_surely_in_its_case(const struct held_call *call, enum placement how)
{
    if (how != PLACED_BY_TIME)
        return how != PLACED_UNSTATED;
    /* A wrong guess between the turns of one conversation moves no action out of its case. */
    for (size_t i = 0; i < call->candidate_count; i++)
        if (!call->candidates[i]->owner || call->candidates[i]->owner != call->candidates[0]->owner)
            return false;
    return true;
}

/* A stream that a turn opened and left behind is none. */
bool call_is_sign_of_work(const struct held_turn *turn, const struct held_call *call)
{
    return call->kind != CALL_TELEMETRY &&
           (turn->phase == TURN_WORKING || call->exchange->request->started_ns >= turn->ended_ns);
}

static void place(struct cases *cases, const struct held_call *call, struct choice choice)
{
    struct held_turn *turn = choice.turn;
    struct exchange *exchange = call->exchange;
    *list_push(&turn->arena, &turn->calls) = (struct placed_call){
        .call = {exchange->request, exchange->response, .kind = call->kind, .placed = choice.how},
        .serial = call->serial,
        .reading = call->reading,
        .uncontested = choice.how == PLACED_BY_TRACE || (choice.how != PLACED_BY_TIME && !turn->confused),
        .refused = exchange->refused,
    };
    arena_absorb(&turn->arena, &exchange->arena);
    turn_charge(turn, call->bytes);
    turn->placed_ns = (exchange->response ? exchange->response : exchange->request)->ended_ns;
    if (turn->owner) {
        beginnings_read_history(&cases->beginnings, turn);
        room_refile(cases, turn->owner);
    }

    if (choice.how == PLACED_BY_TIME) {
        tally(cases, CASES_call_placed_by_time);
        return;
    }
    if (choice.how == PLACED_BY_CONTENT)
        tally(cases, CASES_call_placed_by_content);
    if (choice.how == PLACED_BY_TRACE || call->kind == CALL_MODEL)
        agent_address_add(&cases->blind_spots, exchange->client);
    if (call_is_sign_of_work(turn, call))
        turn_touch(cases, turn);
}

void call_decide(struct cases *cases, struct held_call *call)
{
    allowance.exceeded = false;
    struct choice choice = choose(cases, call);
    call->is_partial |= allowance.exceeded;
    for (size_t i = 0; call->is_partial && i < call->candidate_count; i++)
        call->candidates[i]->has_gap |= call->kind != CALL_TELEMETRY;
    if (choice.turn && turn_is_overgrown(cases, choice.turn)) {
        choice.turn->has_gap = true;
        call_shed(cases, call);
        return;
    }
    if (call->kind == CALL_WRITE && !is_surely_in_its_case(call, choice.how))
        for (size_t i = 0; i < call->candidate_count; i++)
            call->candidates[i]->has_uncertain_call = true;
    cases->writes_under_no_turn |= !choice.turn && call->kind == CALL_WRITE;
    if (choice.turn)
        place(cases, call, choice);
    else
        add_stray_call(cases, call);
    exchange_free(TAKE(call->exchange));
}

void call_shed(struct cases *cases, struct held_call *call)
{
    for (size_t i = 0; i < call->candidate_count; i++)
        call->candidates[i]->has_gap = true;
    tally(cases, CASES_call_shed);
    cases->held_bytes -= call->bytes;
    exchange_free(TAKE(call->exchange));
}
