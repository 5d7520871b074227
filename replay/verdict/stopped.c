#include "replay/verdict/stopped.h"

#include "sink/budgets/budgets.h"

static bool was_stopped(const struct agent_case *candidate)
{
    EACH (violation, candidate->verdict->violations)
        if (slice_equal(violation->kind, S(BUDGET_VIOLATION)))
            return true;
    return false;
}

/* An action that is missing, or that production went on to attempt again. */
static bool is_undone_work(const struct difference *difference)
{
    return difference->kind == DIFFERENCE_MISSING ||
           (difference->fields.count == 1 && slice_equal(difference->fields.items[0].field, S("attempts")) &&
            slice_equal(difference->fields.items[0].after, S("\"gave up\"")));
}

/* With `of_any_kind`, all in that turn; otherwise the work that it left undone. */
static void drop_differences(difference_list *list, size_t turn, bool of_any_kind)
{
    size_t kept = 0;
    EACH (difference, *list)
        if (difference->turn < turn || (!of_any_kind && !is_undone_work(difference)))
            list->items[kept++] = *difference;
    list->count = kept;
}

/* A status that differs from production's is listed among the actions. */
static void drop_status(difference_list *list, const struct agent_case *candidate)
{
    const struct message *request = candidate->turns.items[candidate->turns.count - 1].request;
    const struct difference *last = list->count ? &list->items[list->count - 1] : NULL;
    if (last && request && last->turn == candidate->turns.count && slice_equal(last->host, request->host) &&
        slice_equal(last->target, request->target))
        list->count--;
}

void discount_stop(struct agent_case *candidate)
{
    struct verdict *verdict = candidate->verdict;
    size_t turn = candidate->turns.count;
    if (!turn || !was_stopped(candidate))
        return;
    verdict->outcome = OUTCOME_SAME;
    verdict->reason = verdict->agent_output = S("");
    drop_status(&verdict->differences, candidate);
    drop_differences(&verdict->differences, turn, false);
    drop_differences(&verdict->prompt_differences, turn, false);
    drop_differences(&verdict->reply_differences, turn, true);
}

void qualify_stopped_outcome(struct agent_case *candidate)
{
    struct verdict *verdict = candidate->verdict;
    if (!was_stopped(candidate) || verdict->outcome == OUTCOME_CHANGED)
        return;
    verdict->outcome = OUTCOME_INCONCLUSIVE;
    verdict->reason =
        arena_printf(&candidate->arena, "a budget stopped the case in turn %zu, so the rest was not compared",
                     candidate->turns.count);
}
