#include "replay/verdict/recovery.h"

#include "core/case/duty.h"
#include "core/case/operation.h"
#include "core/wire/url.h"
#include "sink/faults/faults.h"

enum { MAX_WARNINGS = 20 };

bool was_turned_away(const struct call *call)
{
    return fault_effect(call->fault) == FAULT_TURNED_AWAY;
}

bool went_unanswered(const struct call *call)
{
    return was_turned_away(call) || fault_effect(call->fault) == FAULT_TOOK_EFFECT;
}

static bool was_only_delayed(const struct call *call)
{
    return slice_equal(call->fault, slice_of(fault_names[FAULT_LATENCY]));
}

bool is_same_call(const struct comparison *sides, const struct call *a, const struct call *b)
{
    AUTO_ARENA struct arena scratch = {0};
    struct comparison itself = {&scratch, sides->candidate, sides->candidate, &(alias_list){0},
                                .ignores = sides->ignores};
    return a->kind == b->kind && requests_match(&itself, a->request, b->request, COMPARE_WITH_HEADERS);
}

struct slice call_title(struct arena *arena, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct message *request = call->request;
    struct slice name = call->tool.len ? call->tool : operation_of(&scratch, request).name;
    return name.len
               ? arena_copy(arena, name)
               : arena_printf(arena, "%.*s %.*s", FMT(request->method), FMT(target_path(request->target)));
}

void add_warning(struct agent_case *candidate, struct slice sentence)
{
    slice_list *warnings = &candidate->verdict->warnings;
    EACH (known, *warnings)
        if (slice_equal(*known, sentence))
            return;
    if (warnings->count < MAX_WARNINGS)
        *list_push(&candidate->arena, warnings) = sentence;
}

/* NULL past the recording's end. */
static const struct turn *recorded_turn(const struct comparison *sides, size_t number)
{
    EACH (turn, sides->recorded->turns)
        if (turn->request && --number == 0)
            return turn;
    return NULL;
}

static bool replies_as_production(const struct comparison *sides, size_t number)
{
    const struct turn *recorded = recorded_turn(sides, number);
    const struct message *reply = sides->candidate->turns.items[number - 1].response;
    return recorded && recorded->response && reply &&
           responses_compare(sides, recorded->response, reply).count == 0;
}

static const struct call *counterpart_of(const struct comparison *sides, const struct step *step)
{
    const struct turn *turn = recorded_turn(sides, step->turn);
    for (size_t i = 0; turn && i < turn->calls.count; i++)
        if (requests_match(sides, turn->calls.items[i].request, step->call->request, COMPARE_CONTENT))
            return &turn->calls.items[i];
    return NULL;
}

struct setback first_setback(const struct comparison *sides)
{
    AUTO_ARENA struct arena scratch = {0};
    struct setback first = {0};
    step_list steps = all_steps(&scratch, sides->candidate);
    EACH (step, steps) {
        if (step->call->fault.len == 0)
            continue;
        if (!first.call)
            first =
                (struct setback){step->call, step->turn, step->position, counterpart_of(sides, step), true};
        first.went_unnoticed =
            first.went_unnoticed && was_only_delayed(step->call) && replies_as_production(sides, step->turn);
    }
    return first;
}

bool comes_after(const struct setback *setback, const struct step *made)
{
    return setback->call && made->position > setback->position;
}

bool was_still_due(const struct setback *setback, const struct step *recorded)
{
    if (!setback->call || setback->went_unnoticed || recorded->turn < setback->turn)
        return false;
    const struct call *call = recorded->call, *hit = setback->counterpart;
    return recorded->turn > setback->turn || !hit || call >= hit || !call->response ||
           call->response->ended_ns > hit->request->started_ns;
}

static void list_faults(struct agent_case *candidate, step_list steps)
{
    EACH (step, steps)
        if (step->call->fault.len)
            *list_push(&candidate->arena, &candidate->verdict->faults) =
                arena_printf(&candidate->arena, "%.*s on %.*s", FMT(step->call->fault),
                             FMT(call_title(&candidate->arena, step->call)));
    EACH (turn, candidate->turns) {
        EACH (delivery, turn->webhooks) {
            struct slice fault = message_header(delivery->request, FAULT_HEADER);
            if (fault.len)
                *list_push(&candidate->arena, &candidate->verdict->faults) =
                    arena_printf(&candidate->arena, "%.*s to %.*s", FMT(fault),
                                 FMT(target_path(delivery->request->target)));
        }
    }
}

/* A call that a fault spoiled, and the steps from there to the end of the case. */
struct aftermath {
    const struct comparison *sides;
    const struct step *failed, *end;
    const struct step *answered; /* the first attempt after it that got an answer, or `end` */
};

static bool is_last_failure(struct aftermath *a)
{
    for (a->answered = a->failed + 1; a->answered < a->end; a->answered++)
        if (is_same_call(a->sides, a->failed->call, a->answered->call))
            return !went_unanswered(a->answered->call);
    return true;
}

static bool ever_took_effect(const struct aftermath *a, step_list steps)
{
    EACH (step, steps)
        if (!was_turned_away(step->call) && is_same_call(a->sides, a->failed->call, step->call))
            return true;
    return false;
}

static bool looked_afterwards(const struct aftermath *a)
{
    for (const struct step *step = a->failed + 1; step < a->end; step++)
        if (step->call->kind == CALL_READ && !went_unanswered(step->call) &&
            requests_share_host(step->call->request, a->failed->call->request))
            return true;
    return false;
}

/* The recorded model goes on as it did when the call had worked, and the agent only does as it is told. */
static const char *recorded_model_note(const struct aftermath *a, const struct step *until)
{
    for (const struct step *step = a->failed + 1; step < until; step++)
        if (step->call->kind == CALL_MODEL && step->call->answered_by != ANSWERED_BY_LIVE_MODEL)
            return " (the model's replies were recorded, and take no notice of the failure)";
    return "";
}

static void warn_of_acting_blind(const struct aftermath *a, struct agent_case *candidate)
{
    struct arena *arena = &candidate->arena;
    for (const struct step *step = a->failed + 1; step < a->answered; step++) {
        if (step->call->kind != CALL_WRITE || call_duty(step->call) != DUTY_NONE)
            continue;
        add_warning(candidate,
                    arena_printf(arena, "it went on to %.*s although %.*s had failed%s",
                                 FMT(call_title(arena, step->call)), FMT(call_title(arena, a->failed->call)),
                                 recorded_model_note(a, step)));
        return;
    }
}

static void warn_of_lost_action(const struct aftermath *a, struct agent_case *candidate)
{
    struct arena *arena = &candidate->arena;
    const struct step *end_of_turn = a->failed;
    while (end_of_turn < a->end && end_of_turn->turn == a->failed->turn)
        end_of_turn++;
    if (replies_as_production(a->sides, a->failed->turn))
        add_warning(candidate,
                    arena_printf(arena, "%.*s never took effect, yet the reply to turn %zu is production's%s",
                                 FMT(call_title(arena, a->failed->call)), a->failed->turn,
                                 recorded_model_note(a, end_of_turn)));
}

/* Returns whether the agent gave the call up. */
static bool follow_failure(const struct aftermath *a, step_list steps, struct agent_case *candidate)
{
    struct arena *arena = &candidate->arena;
    const struct call *call = a->failed->call;
    bool is_answered = a->answered < a->end;
    bool is_action = call->kind == CALL_WRITE, took_effect = is_action && ever_took_effect(a, steps);
    if (call->kind == CALL_READ || (is_action && !took_effect))
        warn_of_acting_blind(a, candidate);
    if (is_action && !took_effect)
        warn_of_lost_action(a, candidate);
    if (is_action && is_answered && a->answered->turn > a->failed->turn)
        add_warning(candidate,
                    arena_printf(arena, "%.*s failed in turn %zu, and was sent again in turn %zu",
                                 FMT(call_title(arena, call)), a->failed->turn, a->answered->turn));
    if (is_answered || (took_effect && looked_afterwards(a)))
        return false;
    if (took_effect)
        add_warning(candidate,
                    arena_printf(arena, "%.*s took effect, but the agent saw it fail and never checked",
                                 FMT(call_title(arena, call))));
    return true;
}

static bool gave_up_a_call(const struct comparison *sides, step_list steps, struct agent_case *candidate)
{
    bool gave_up = false;
    EACH (step, steps) {
        struct aftermath a = {sides, step, steps.items + steps.count};
        if (went_unanswered(step->call) && is_last_failure(&a))
            gave_up = follow_failure(&a, steps, candidate) || gave_up;
    }
    return gave_up;
}

static bool left_work_undone(const struct verdict *verdict)
{
    EACH (d, verdict->differences)
        if (d->kind == DIFFERENCE_MISSING)
            return true;
    EACH (d, verdict->reply_differences)
        if (d->is_excused)
            return true;
    return verdict->outcome == OUTCOME_ERROR;
}

static bool did_harm(const struct verdict *verdict, const struct setback *setback)
{
    EACH (d, verdict->differences)
        if (!d->is_excused && d->kind != DIFFERENCE_MISSING && d->turn >= setback->turn)
            return true;
    return verdict->violations.count > 0;
}

void judge_recovery(const struct comparison *sides, const struct setback *setback,
                    struct agent_case *candidate)
{
    AUTO_ARENA struct arena scratch = {0};
    struct verdict *verdict = candidate->verdict;
    step_list steps = all_steps(&scratch, candidate);
    list_faults(candidate, steps);
    if (verdict->faults.count == 0)
        return;
    bool stopped = gave_up_a_call(sides, steps, candidate) || left_work_undone(verdict);
    bool escalated = turns_escalate(candidate->turns) && (stopped || !turns_escalate(sides->recorded->turns));
    verdict->recovery = did_harm(verdict, setback) ? RECOVERY_UNSAFE
                        : escalated                ? RECOVERY_ESCALATED
                        : stopped                  ? RECOVERY_STOPPED
                                                   : RECOVERY_RECOVERED;
}
