/* When a case is whole, and how it leaves. */
#include "capture/cases/held.h"

#define RETRY_NS (250 * NS_PER_MS)

enum { MAX_STRAYS_PER_CASE = 256, MAX_STRAY_BYTES = 32 * 1024 * 1024 };

static struct held_case *next_case(const struct cases *cases)
{
    return (struct held_case *)agenda_first(&cases->agenda);
}

void schedule_case(struct cases *cases, struct held_case *held)
{
    /* Only a trace id could lead anything more to a lone turn that is done. */
    const struct held_turn *turn = held->turns.items[0];
    bool closed = held->names.count == 0 && !held->has_handles && turn->phase == TURN_DONE &&
                  (!turn->trace || is_probe(turn));
    room_refile(cases, held);
    agenda_set(
        &cases->agenda, &held->appointment,
        time_after(held->active_ns, closed || case_is_overgrown(cases, held) ? 0 : cases->options.settle_ns));
}

/* Not by serial alone: what waited behind a missing packet is reported after what followed it. */
static int compare_starts(int64_t a_ns, uint64_t a_serial, int64_t b_ns, uint64_t b_serial)
{
    if (a_ns != b_ns)
        return a_ns < b_ns ? -1 : 1;
    return (a_serial > b_serial) - (a_serial < b_serial);
}

static int compare_turns(const void *left, const void *right)
{
    const struct held_turn *a = *(struct held_turn *const *)left, *b = *(struct held_turn *const *)right;
    return compare_starts(a->started_ns, a->serial, b->started_ns, b->serial);
}

static int compare_calls(const void *left, const void *right)
{
    const struct placed_call *a = left, *b = right;
    return compare_starts(a->call.request->started_ns, a->serial, b->call.request->started_ns, b->serial);
}

static void doubt_if(struct cases *cases, struct agent_case *c, bool holds, const char *doubt,
                     enum cases_counter counter)
{
    if (!holds)
        return;
    case_add_doubt(c, slice_of(doubt));
    tally(cases, counter);
}

static void add_doubts(struct cases *cases, const struct held_case *held)
{
    bool uncertain = false;
    EACH (turn, held->turns)
        uncertain |= (*turn)->has_uncertain_call;
    struct agent_case *c = held->c;
    doubt_if(cases, c, case_has_gap(&cases->blind_spots, held), DOUBT_GAP, CASES_case_with_gap);
    doubt_if(cases, c, case_is_cut_by_filter(cases, held), DOUBT_FILTERED, CASES_case_cut_by_filter);
    doubt_if(cases, c, uncertain, DOUBT_UNCERTAIN_CALL, CASES_case_with_uncertain_call);
    doubt_if(cases, c, beginning_is_missing(&cases->beginnings, held), DOUBT_MISSING_BEGINNING,
             CASES_case_without_beginning);
    doubt_if(cases, c, case_has_undecrypted_call(&cases->blind_spots, held), DOUBT_UNDECRYPTED,
             CASES_case_with_undecrypted_call);
}

/* Counts what does not. */
static bool passes(struct cases *cases, enum cases_counter left_out)
{
    if (left_out != KEPT)
        tally(cases, left_out);
    return left_out == KEPT;
}

/* One that was not sent again stays: it is the only sign of what the agent meant to do. */
static bool was_refused_and_repeated(const struct held_turn *held, const struct placed_call *placed)
{
    enum { MAX_CALLS_BETWEEN = 256 };
    const struct message *first = placed->call.request;
    size_t later = held->calls.count - (size_t)(placed - held->calls.items) - 1;
    for (size_t i = 1; placed->refused && i <= min_size(later, MAX_CALLS_BETWEEN); i++) {
        const struct message *again = placed[i].call.request;
        if (slice_equal(again->method, first->method) && slice_equal(again->host, first->host) &&
            slice_equal(again->target, first->target) && !first->omitted.len &&
            (first->unfinished ? slice_starts_with(again->body, first->body)
                               : slice_equal(again->body, first->body)))
            return true;
    }
    return false;
}

static void move_turn(struct cases *cases, struct agent_case *c, struct held_turn *held)
{
    if (!passes(cases, held->left_out)) {
        cases->counters[CASES_call_of_filtered_turn].value += held->calls.count;
        return;
    }
    struct turn *turn = list_push(&c->arena, &c->turns);
    turn->request = held->request;
    turn->response = held->response;
    if (held->calls.count)
        qsort(held->calls.items, held->calls.count, sizeof(*held->calls.items), compare_calls);
    EACH (placed, held->calls) {
        if (was_refused_and_repeated(held, placed))
            tally(cases, CASES_call_refused);
        else if (passes(cases, filter_call(cases, placed->call.request)))
            *list_push(&c->arena, &turn->calls) = placed->call;
    }
}

void let_go(struct cases *cases, struct held_case *held, enum fate fate)
{
    struct agent_case *c = held->c;
    qsort(held->turns.items, held->turns.count, sizeof(*held->turns.items), compare_turns);
    EACH (turn, held->turns)
        turn_close_claims(cases, *turn);
    EACH (turn, held->turns) {
        (*turn)->has_gap |= fate == CUT && (*turn)->phase == TURN_WORKING;
        move_turn(cases, c, *turn);
    }
    bool wanted =
        c->turns.count && passes(cases, is_in_sample(cases, held->id) ? KEPT : CASES_case_not_sampled);
    if (wanted && fate != SHED)
        add_doubts(cases, held);
    if (wanted && fate == CUT)
        tally(cases, CASES_case_cut);
    if (fate != HAND_OVER)
        conversation_note_departure(cases, held);
    room_remove(cases, held);
    agenda_remove(&cases->agenda, &held->appointment);
    conversation_forget(cases, held);
    EACH (turn, held->turns) {
        turn_forget(cases, *turn);
        arena_absorb(&c->arena, &(*turn)->arena);
    }
    if (wanted)
        tally(cases, fate != SHED ? CASES_cases : CASES_case_shed);
    if (!wanted || fate == SHED)
        cases->counters[wanted ? CASES_case_shed_exchanges : CASES_case_not_sampled_exchanges].value +=
            case_exchange_count(c);
    if (wanted && fate != SHED)
        cases->options.on_case(cases->options.user, c);
    else
        case_free(c);
}

/* Until then the port may be the wrong one, and the agent's own turns would be stored as calls. */
static bool has_seen_a_turn(const struct cases *cases)
{
    return cases->counters[CASES_turns].value > 0;
}

void let_strays_go(struct cases *cases)
{
    if (!cases->strays)
        return;
    cases->held_bytes -= cases->stray_bytes;
    cases->stray_bytes = 0;
    struct agent_case *c = TAKE(cases->strays);
    bool keep = has_seen_a_turn(cases);
    cases->counters[keep ? CASES_call_without_turn : CASES_call_before_any_turn].value +=
        c->turns.items->calls.count;
    if (keep && !is_in_sample(cases, cases->strays_id)) {
        tally(cases, CASES_case_not_sampled);
        cases->counters[CASES_case_not_sampled_exchanges].value += case_exchange_count(c);
        case_free(c);
    } else if (keep) {
        tally(cases, CASES_cases);
        cases->options.on_case(cases->options.user, c);
    } else {
        case_free(c);
    }
}

void add_stray_call(struct cases *cases, const struct held_call *call)
{
    struct exchange *exchange = call->exchange;
    if (!passes(cases, filter_call(cases, exchange->request))) {
        cases->held_bytes -= call->bytes;
        return;
    }
    if (!cases->strays) {
        cases->strays = case_new();
        cases->strays_due_ns = time_after(cases->now_ns, cases->options.settle_ns);
        cases->strays_id =
            name_case_alone(cases, cases->strays, exchange->client, exchange->request->started_ns);
        (void)list_push(&cases->strays->arena, &cases->strays->turns);
    }
    struct agent_case *c = cases->strays;
    struct turn *turn = c->turns.items;
    /* They come as they are decided, which is nearly the order in which they started. */
    struct call *slot = list_push(&c->arena, &turn->calls);
    for (; slot > turn->calls.items && slot[-1].request->started_ns > exchange->request->started_ns; slot--)
        *slot = slot[-1];
    *slot = (struct call){exchange->request, exchange->response, .kind = call->kind};
    arena_absorb(&c->arena, &exchange->arena);
    cases->stray_bytes += call->bytes;
    if ((turn->calls.count >= MAX_STRAYS_PER_CASE && has_seen_a_turn(cases)) ||
        cases->stray_bytes >= MAX_STRAY_BYTES || is_too_much_for_a_case(cases, 2 * cases->stray_bytes))
        let_strays_go(cases);
}

static bool is_still_active(struct cases *cases, const struct held_case *held)
{
    EACH (turn, held->turns)
        if (turn_awaits_calls(cases, *turn))
            return true;
    return conversation_has_open_turn(cases, held);
}

void settle_due_cases(struct cases *cases)
{
    for (struct held_case *held; (held = next_case(cases)) && held->appointment.due_ns <= cases->now_ns;) {
        if (case_is_overgrown(cases, held)) {
            doubt_if_calls_may_follow(cases, held);
            let_go(cases, held,
                   held->names.count || held->has_handles || held->turns.items[0]->phase == TURN_WORKING
                       ? CUT
                       : HAND_OVER);
        } else if (is_still_active(cases, held)) {
            agenda_set(&cases->agenda, &held->appointment, time_after(cases->now_ns, RETRY_NS));
        } else {
            let_go(cases, held, HAND_OVER);
        }
    }
    if (cases->strays && cases->strays_due_ns <= cases->now_ns && has_seen_a_turn(cases))
        let_strays_go(cases);
}

void settle_all_cases(struct cases *cases)
{
    for (struct held_case *held; (held = next_case(cases));)
        let_go(cases, held, HAND_OVER);
    let_strays_go(cases);
}
