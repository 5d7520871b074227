#include "replay/verdict/step.h"

#include "core/case/operation.h"

/* `kinds` has a bit for each. */
static step_list gather(struct arena *arena, const struct agent_case *c, unsigned kinds, size_t turns)
{
    step_list steps = {0};
    size_t number = 0, position = 0;
    bool live = false;
    EACH (turn, c->turns) {
        if (!turn->request)
            continue;
        if (++number > turns)
            break;
        EACH (call, turn->calls) {
            live = live || call->answered_by == ANSWERED_BY_LIVE_MODEL;
            if (kinds & (1U << call->kind))
                *list_push(arena, &steps) = (struct step){call, number, position, .after_live = live};
            position++;
        }
    }
    return steps;
}

step_list steps_of(struct arena *arena, const struct agent_case *c, enum call_kind kind, size_t turns)
{
    return gather(arena, c, 1U << kind, turns);
}

step_list all_steps(struct arena *arena, const struct agent_case *c)
{
    return gather(arena, c, ~0U, SIZE_MAX);
}

static void pair_step(const struct comparison *sides, step_list recorded, struct step *step,
                      enum compared_parts parts, bool across_turns)
{
    EACH (other, recorded) {
        if (other->partner || (other->turn != step->turn) != across_turns ||
            !requests_match(sides, other->call->request, step->call->request, parts))
            continue;
        requests_pair(sides, other->call->request, step->call->request);
        step->partner = other;
        other->partner = step;
        return;
    }
}

void pair_equal_steps(const struct comparison *sides, step_list recorded, step_list made,
                      enum compared_parts parts)
{
    for (int across_turns = 0; across_turns <= 1; across_turns++)
        EACH (step, made)
            if (!step->partner)
                pair_step(sides, recorded, step, parts, across_turns);
}

struct difference *add_difference(struct arena *arena, difference_list *list, enum difference_kind kind,
                                  size_t turn, const struct message *request)
{
    struct difference *difference = list_push(arena, list);
    *difference = (struct difference){kind, turn, request->method, request->host, request->target};
    AUTO_ARENA struct arena scratch = {0};
    difference->operation = arena_copy(arena, operation_of(&scratch, request).name);
    return difference;
}

struct difference *add_step_difference(struct arena *arena, difference_list *list, enum difference_kind kind,
                                       const struct step *step)
{
    struct difference *difference = add_difference(arena, list, kind, step->turn, step->call->request);
    if (step->call->tool.len)
        difference->operation = arena_copy(arena, step->call->tool);
    return difference;
}

void note_ignored(const struct comparison *sides, const struct step *step, enum compared_parts parts)
{
    if (!sides->ignores || !step->partner)
        return;
    field_change_list hidden = {0};
    struct comparison watched = *sides;
    watched.ignored = &hidden;
    requests_compare(&watched, step->partner->call->request, step->call->request, parts);
    if (hidden.count)
        add_step_difference(sides->arena, &sides->candidate->verdict->ignored, DIFFERENCE_CHANGED, step)
            ->fields = hidden;
}
