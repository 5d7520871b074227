/* Which cases leave when the memory is full: those that take most of it, and then the quietest. */
#include "capture/cases/held.h"

#define LONGEST_CONVERSATION_NS (NS_PER_SECOND * 24 * 60 * 60)

bool case_is_overgrown(const struct cases *cases, const struct held_case *held)
{
    return is_too_much_for_a_case(cases, held->bytes) ||
           (held->turns.count > 1 &&
            held->active_ns >= time_after(held->turns.items[0]->started_ns, LONGEST_CONVERSATION_NS));
}

static enum stature stature_of(const struct cases *cases, const struct held_case *held)
{
    if (is_too_much_for_a_case(cases, held->bytes * 8))
        return STATURE_LARGE;
    if (held->turns.count > 1)
        return STATURE_USUAL;
    return held->turns.items[0]->calls.count ? STATURE_ONE_TURN : STATURE_BARE;
}

void room_remove(struct cases *cases, struct held_case *held)
{
    if (held->stature == STATURE_USUAL)
        return;
    TAILQ_REMOVE(&cases->by_stature[held->stature], held, among_alike);
    cases->stature_bytes[held->stature] -= held->filed_bytes;
    held->stature = STATURE_USUAL;
}

void room_refile(struct cases *cases, struct held_case *held)
{
    enum stature stature = stature_of(cases, held);
    if (stature == held->stature && held->filed_bytes == held->bytes)
        return;
    room_remove(cases, held);
    held->stature = stature;
    held->filed_bytes = held->bytes;
    if (stature == STATURE_USUAL)
        return;
    TAILQ_INSERT_TAIL(&cases->by_stature[stature], held, among_alike);
    cases->stature_bytes[stature] += held->bytes;
}

/* Every conversation starts with one turn, so those go first only when they are a flood. */
static struct held_case *next_to_leave(const struct cases *cases)
{
    if (!TAILQ_EMPTY(&cases->by_stature[STATURE_LARGE]))
        return TAILQ_FIRST(&cases->by_stature[STATURE_LARGE]);
    for (enum stature stature = STATURE_BARE; stature <= STATURE_ONE_TURN; stature++)
        if (cases->stature_bytes[stature] > cases->held_bytes / 2)
            return TAILQ_FIRST(&cases->by_stature[stature]);
    return (struct held_case *)agenda_first(&cases->agenda);
}

/* A lone turn that has answered is only held in case of late calls. A conversation is whole so far. */
static bool is_whole_already(const struct cases *cases, const struct held_case *held)
{
    if (held->names.count && (!cases->options.stores_early || held->stature == STATURE_LARGE))
        return false;
    EACH (turn, held->turns) {
        bool may_go_on = held->names.count && cases->answers_early && (*turn)->phase != TURN_DONE;
        if (may_go_on || (*turn)->phase == TURN_WORKING || turn_awaits_calls(cases, *turn))
            return false;
    }
    return true;
}

bool make_room(struct cases *cases)
{
    if (is_full(cases))
        let_strays_go(cases);
    for (struct held_case *held; is_full(cases) && (held = next_to_leave(cases));) {
        bool is_early = held->appointment.due_ns > cases->now_ns;
        if (is_early || held->stature == STATURE_LARGE)
            doubt_if_calls_may_follow(cases, held);
        if (is_whole_already(cases, held)) {
            if (is_early) {
                tally(cases, CASES_case_settled_early);
                conversation_note_departure(cases, held);
            }
            let_go(cases, held, HAND_OVER);
        } else {
            let_go(cases, held, held->stature == STATURE_LARGE ? CUT : SHED);
        }
    }
    return !is_full(cases);
}

void cases_fit_within(struct cases *cases, size_t bytes)
{
    cases->options.max_held_bytes = bytes;
    if (is_full(cases))
        make_room(cases);
}
