/* Which of production's actions the candidate changed, left out, added or repeated. */
#include "core/case/duty.h"
#include "core/wire/url.h"
#include "replay/verdict/prose.h"
#include "replay/verdict/recovery.h"

struct actions {
    const struct comparison *sides;
    const struct setback *setback;
    step_list recorded, made;
    difference_list *differences;
    size_t first_position;
    struct comparison lenient; /* passes over rewordings */
};

/* Attempts at one request are one action if they share an idempotency key, or if at most one arrived. */
static struct step *action_of(const struct comparison *itself, step_list actions, const struct step *attempt)
{
    const struct message *request = attempt->call->request;
    EACH (earlier, actions)
        if (attempt->key.len && slice_equal(earlier->key, attempt->key) &&
            requests_match(itself, earlier->call->request, request, COMPARE_CONTENT))
            return earlier;
    EACH (earlier, actions)
        if ((!earlier->arrived || was_turned_away(attempt->call)) &&
            requests_match(itself, earlier->call->request, request, COMPARE_WITH_HEADERS))
            return earlier;
    return NULL;
}

static step_list without_retries(const struct comparison *sides, const struct agent_case *c, size_t turns)
{
    AUTO_ARENA struct arena scratch = {0};
    struct comparison itself = {&scratch, c, c, &(alias_list){0}, .ignores = sides->ignores};
    step_list attempts = steps_of(&scratch, c, CALL_WRITE, turns), actions = {0};
    EACH (attempt, attempts) {
        attempt->key = idempotency_key(sides->arena, attempt->call->request);
        struct step *action = action_of(&itself, actions, attempt);
        if (!action) {
            action = list_push(sides->arena, &actions);
            *action = *attempt;
        }
        if (was_turned_away(attempt->call))
            continue;
        action->key = attempt->key;
        action->arrived = true;
        action->accepted =
            action->accepted || call_succeeded(attempt->call) || went_unanswered(attempt->call);
    }
    return actions;
}

static struct difference *note(struct actions *a, enum difference_kind kind, const struct step *step,
                               size_t position, bool is_excused)
{
    if (!is_excused)
        a->first_position = min_size(a->first_position, position);
    struct difference *difference = add_step_difference(a->sides->arena, a->differences, kind, step);
    difference->is_excused = is_excused;
    return difference;
}

static bool escalates_after_fault(const struct actions *a, const struct step *step)
{
    return comes_after(a->setback, step) && call_duty(step->call) == DUTY_ESCALATION;
}

static field_change_list changes(const struct actions *a, const struct step *recorded,
                                 const struct step *made)
{
    return requests_compare(made->after_live ? &a->lenient : a->sides, recorded->call->request,
                            made->call->request, COMPARE_WITH_HEADERS);
}

/* Whether the candidate has sent this already, and production sent it less often or a fault came between. */
static bool is_duplicate(const struct actions *a, const struct step *step)
{
    AUTO_ARENA struct arena scratch = {0};
    struct comparison itself = {&scratch, a->sides->candidate, a->sides->candidate, &(alias_list){0},
                                .ignores = a->sides->ignores};
    EACH (other, a->made)
        if (other != step && (other->partner || (other < step && comes_after(a->setback, step))) &&
            requests_match(&itself, other->call->request, step->call->request, COMPARE_CONTENT))
            return true;
    return false;
}

/* An action that is left over is the changed form of the nearest one of production's that is left over too.
 */
static void pair_with_nearest(struct actions *a, struct step *step)
{
    size_t least = SIZE_MAX;
    EACH (other, a->recorded) {
        if (other->partner || !requests_share_operation(other->call->request, step->call->request))
            continue;
        size_t distance = changes(a, other, step).count + (other->turn == step->turn ? 0 : 1000);
        if (distance < least) {
            least = distance;
            step->partner = other;
        }
    }
    if (step->partner)
        step->partner->partner = step;
}

static bool shares_an_id(const struct call *first, const struct call *second)
{
    for (struct slice path = target_path(second->request->target); path.len;) {
        struct slice segment = slice_cut(&path, '/');
        if (segment_is_id(segment) && (slice_contains(first->request->target, segment) ||
                                       slice_contains(first->response->body, segment)))
            return true;
    }
    return false;
}

/*
 * Times alone cannot tell: calls made side by side do not always overlap. So production must also have
 * asked its model in between, or have acted twice on one thing.
 */
static bool had_to_precede(const struct call *first, const struct call *second)
{
    if (!first->response || first->response->ended_ns > second->request->started_ns)
        return false;
    for (const struct call *between = first + 1; between < second; between++)
        if (between->kind == CALL_MODEL)
            return true;
    return shares_an_id(first, second);
}

/* An action that production made before `step`'s, and that the candidate makes only afterwards. */
static const struct step *overtaken_by(const struct actions *a, const struct step *step)
{
    for (const struct step *later = step + 1;
         later < a->made.items + a->made.count && later->turn == step->turn; later++) {
        const struct step *first = later->partner;
        if (first && first < step->partner && first->turn == step->partner->turn &&
            had_to_precede(first->call, step->partner->call))
            return later;
    }
    return NULL;
}

/* A server drops or rejects an action whose key it has seen. */
static bool reuses_key(step_list actions, const struct step *step)
{
    for (const struct step *earlier = actions.items; earlier < step && step->key.len; earlier++)
        if (slice_equal(earlier->key, step->key) &&
            requests_share_host(earlier->call->request, step->call->request))
            return true;
    return false;
}

static void add_change(struct arena *arena, field_change_list *fields, struct slice field,
                       struct slice before, struct slice after)
{
    *list_push(arena, fields) = (struct field_change){field, before, after};
}

static void note_rewording(const struct actions *a, const struct step *step)
{
    const struct message *request = step->call->request;
    field_change_list fields =
        requests_compare(a->sides, step->partner->call->request, request, COMPARE_WITH_HEADERS);
    if (fields.count)
        add_step_difference(a->sides->arena, &a->sides->candidate->verdict->rewordings, DIFFERENCE_CHANGED,
                            step)
            ->fields = fields;
}

/* When an action happens is part of it: a refund before the customer's "yes" is not the refund after it. */
static void describe_pair(struct actions *a, const struct step *step)
{
    struct arena *arena = a->sides->arena;
    field_change_list fields = changes(a, step->partner, step);
    const struct step *overtaken = overtaken_by(a, step);
    bool is_only_late =
        fields.count == 0 && step->turn > step->partner->turn && was_still_due(a->setback, step->partner);
    note_ignored(a->sides, step, COMPARE_WITH_HEADERS);
    if (step->turn != step->partner->turn) {
        add_change(arena, &fields, S("turn"), arena_printf(arena, "%zu", step->partner->turn),
                   arena_printf(arena, "%zu", step->turn));
    } else if (overtaken) {
        const struct message *other = overtaken->call->request;
        add_change(
            arena, &fields,
            arena_printf(arena, "order to %.*s %.*s", FMT(other->method), FMT(target_path(other->target))),
            S("\"after\""), S("\"before\""));
    }
    if (reuses_key(a->made, step) && !reuses_key(a->recorded, step->partner))
        add_change(arena, &fields, S("idempotency key"), S("\"its own\""), S("\"an earlier action's\""));
    if (fields.count == 0 && step->partner->arrived && !step->arrived) {
        note(a, DIFFERENCE_MISSING, step->partner, step->position, true)->fields =
            request_fields(a->sides, step->partner->call->request, true);
        return;
    }
    if (fields.count == 0 && step->partner->accepted && !step->accepted)
        add_change(arena, &fields, S("attempts"), S("\"retried until accepted\""), S("\"gave up\""));
    if (fields.count) {
        struct difference *difference =
            note(a, DIFFERENCE_CHANGED, step, step->position,
                 (is_only_late && fields.count == 1) || escalates_after_fault(a, step));
        difference->fields = fields;
        difference->due_turn = step->partner->turn;
    } else if (step->after_live) {
        note_rewording(a, step);
    }
}

static void describe_surplus(struct actions *a, const struct step *step)
{
    bool repeats = is_duplicate(a, step);
    note(a, repeats ? DIFFERENCE_DUPLICATE : DIFFERENCE_EXTRA, step, step->position,
         !repeats && escalates_after_fault(a, step))
        ->fields = request_fields(a->sides, step->call->request, false);
}

/* A missing action shows only when its turn is over. */
static size_t end_of_turn(const struct agent_case *candidate, size_t number)
{
    size_t position = 0;
    for (size_t i = 0; i < number && i < candidate->turns.count; i++)
        position += candidate->turns.items[i].calls.count;
    return position;
}

size_t compare_actions(const struct comparison *sides, const struct setback *setback, size_t turns,
                       difference_list *differences)
{
    struct actions a = {sides,
                        setback,
                        without_retries(sides, sides->recorded, turns),
                        without_retries(sides, sides->candidate, turns),
                        differences,
                        SIZE_MAX,
                        *sides};
    a.lenient.tolerates = is_rewording;
    pair_equal_steps(sides, a.recorded, a.made, COMPARE_WITH_HEADERS);
    EACH (step, a.made)
        if (!step->partner && step->after_live)
            pair_equal_steps(&a.lenient, a.recorded, (step_list){step, 1, 1}, COMPARE_WITH_HEADERS);
    EACH (step, a.made)
        if (!step->partner && !is_duplicate(&a, step))
            pair_with_nearest(&a, step);
    EACH (step, a.made) {
        if (step->partner)
            describe_pair(&a, step);
        else
            describe_surplus(&a, step);
    }
    EACH (step, a.recorded)
        if (!step->partner)
            note(&a, DIFFERENCE_MISSING, step, end_of_turn(sides->candidate, step->turn),
                 was_still_due(setback, step))
                ->fields = request_fields(sides, step->call->request, true);
    return a.first_position;
}
