/* Follows a turn through the calls that it has been given. */
#include "capture/cases/trail.h"

enum { MAX_OPEN_MODEL_CALLS = 8, MAX_ROUTES_PER_ERRAND = 32 };

static unsigned weigh_arguments(const struct errand *errand, const struct reading *call)
{
    unsigned weight = 0;
    size_t found = 0;
    bool identified = false;
    EACH (argument, errand->arguments) {
        enum presence presence = phrase_find(argument, &call->said);
        found += presence != ABSENT;
        identified |= presence && argument->identifies;
        weight += presence ? argument->weight + (presence == UNDER_ITS_NAME) : 0;
    }
    if (found == errand->arguments.count)
        return 2 * weight;
    return identified ? weight : 0;
}

static unsigned weigh_name(const struct errand *errand, const struct reading *call)
{
    unsigned found = errand->only_looks == (call->kind == CALL_READ);
    EACH (word, errand->name)
        found += phrase_find(word, &call->said) ? 2 : 0;
    return found;
}

static bool has_led_to(const struct errand *errand, uint64_t route)
{
    EACH (done, errand->done)
        if (*done == route)
            return true;
    return false;
}

static bool fits_better(struct fit a, struct fit b)
{
    if (a.arguments != b.arguments)
        return a.arguments > b.arguments;
    return a.name != b.name ? a.name > b.name : a.fresh > b.fresh;
}

static struct fit fit_of(struct reading *model, struct errand *errand, const struct reading *call)
{
    struct fit fit = {errand, model, weigh_arguments(errand, call), 0, false};
    if (!fit.arguments && errand->arguments.count)
        return (struct fit){0};
    fit.name = weigh_name(errand, call);
    fit.fresh = !has_led_to(errand, call->route);
    /* A look-up is at times sent as a POST, but then the route has its name. */
    bool unnamed = fit.name < 2;
    if (unnamed && (!fit.arguments || (errand->only_looks && call->kind == CALL_WRITE)))
        fit.arguments /= 4;
    return fit;
}

struct fit trail_fit(const struct trail *trail, const struct reading *call)
{
    struct fit best = {0};
    EACH (model, trail->models) {
        if (!(*model)->response || (*model)->response->started_ns > call->request->started_ns)
            continue;
        EACH (errand, (*model)->errands) {
            struct fit fit = fit_of(*model, errand, call);
            if (fit.errand && (!best.errand || fits_better(fit, best)))
                best = fit;
        }
    }
    return best;
}

static void follow_model_call(struct arena *arena, struct trail *trail, struct reading *call)
{
    size_t kept = 0;
    for (size_t i = trail->models.count == MAX_OPEN_MODEL_CALLS; i < trail->models.count; i++)
        if (!reading_link(trail->models.items[i], call))
            trail->models.items[kept++] = trail->models.items[i];
    trail->models.count = kept;
    *list_push(arena, &trail->models) = call;
    trail->last_tool = NULL;
    /* An agent may act on a stream before it ends. */
    trail->model_busy_until_ns = call->response ? call->response->started_ns : 0;
}

static void follow_tool_call(struct arena *arena, struct trail *trail, const struct reading *call)
{
    trail->last_tool = call;
    bool may_be_retried = !call->response || call->response->status >= 500 || call->response->status == 429;
    struct fit fit = trail_fit(trail, call);
    if (fit.fresh && !may_be_retried && fit.errand->done.count < MAX_ROUTES_PER_ERRAND)
        *list_push(arena, &fit.errand->done) = call->route;
}

static void follow(struct cases *cases, struct held_turn *turn, struct placed_call *placed)
{
    struct trail *trail = turn->trail;
    if (placed->call.kind == CALL_TELEMETRY)
        return;
    if (!placed->reading)
        placed->reading = reading_new(&turn->arena, &placed->call);
    int64_t started_ns = placed->call.request->started_ns;
    cases->works_while_waiting |=
        placed->call.placed != PLACED_BY_TIME && !turn->confused && started_ns < trail->model_busy_until_ns;
    EACH (owed, trail->owed) {
        if (*owed == placed->reading->fingerprint) {
            *owed = trail->owed.items[--trail->owed.count];
            break;
        }
    }
    if (placed->call.kind == CALL_MODEL)
        follow_model_call(&turn->arena, trail, placed->reading);
    else
        follow_tool_call(&turn->arena, trail, placed->reading);
}

static void read_request(struct held_turn *turn)
{
    AUTO_ARENA struct arena scratch = {0};
    value_list values = {0}, words = {0};
    values_of_message(&scratch, &values, turn->request);
    /* Last first: where a client sends the whole history, the end is what is new. */
    for (size_t i = values.count; i-- > 0;)
        if (values.items[i].kind != VALUE_SEGMENT && !slice_is_one_of(values.items[i].name, "role type"))
            *list_push(&scratch, &words) = values.items[i];
    turn->trail->words = phrases_of(&turn->arena, words);
    EACH (header, turn->request->headers)
        if (slice_starts_with_nocase(header->name, S("x-")))
            values_of_text(&scratch, &values, header->value);
    word_set_add(&turn->arena, &turn->trail->known, values);
}

static void charge(struct cases *cases, struct held_turn *turn, size_t bytes_before)
{
    turn_charge(turn, turn->arena.held_bytes - bytes_before);
    cases->held_bytes += turn->arena.held_bytes - bytes_before;
}

struct trail *trail_of(struct cases *cases, struct held_turn *turn)
{
    size_t bytes = turn->arena.held_bytes;
    if (!turn->trail)
        turn->trail = arena_new(&turn->arena, struct trail);
    struct trail *trail = turn->trail;
    /* An open WebSocket says more as it goes on. */
    size_t request_size = (turn->request->ended_ns != 0) + turn->request->messages.count;
    if (trail->request_size != request_size)
        read_request(turn);
    trail->request_size = request_size;
    while (trail->calls_read < turn->calls.count)
        follow(cases, turn, &turn->calls.items[trail->calls_read++]);
    charge(cases, turn, bytes);
    return trail;
}

static void learn(struct held_turn *turn, const struct placed_call *placed)
{
    const struct call *call = &placed->call;
    AUTO_ARENA struct arena scratch = {0};
    value_list values = {0};
    if (call->kind == CALL_MODEL) {
        EACH (text, placed->reading->replied)
            values_of_text(&scratch, &values, *text);
    } else if (call->kind != CALL_TELEMETRY) {
        values_of_message(&scratch, &values, call->response);
    }
    word_set_add(&turn->arena, &turn->trail->known, values);
}

const struct trail *trail_with_known(struct cases *cases, struct held_turn *turn)
{
    struct trail *trail = trail_of(cases, turn);
    size_t bytes = turn->arena.held_bytes;
    while (trail->calls_learned < turn->calls.count) {
        const struct placed_call *placed = &turn->calls.items[trail->calls_learned++];
        if (placed->call.placed != PLACED_BY_TIME) /* or one guess would make the next look sure */
            learn(turn, placed);
    }
    charge(cases, turn, bytes);
    return trail;
}

const struct trail *trail_with_answer(struct cases *cases, struct held_turn *turn)
{
    struct trail *trail = trail_of(cases, turn);
    if (trail->answer_read || !turn->response)
        return trail;
    AUTO_ARENA struct arena scratch = {0};
    size_t bytes = turn->arena.held_bytes;
    value_list values = {0};
    values_of_message(&scratch, &values, turn->response);
    word_set_add(&turn->arena, &trail->answer, values);
    trail->answer_phrases = phrases_of(&turn->arena, values);
    trail->answer_read = true;
    charge(cases, turn, bytes);
    return trail;
}
