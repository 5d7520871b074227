#include "replay/each_turn.h"

static int gravity(enum outcome outcome)
{
    static const int order[] = {[OUTCOME_SAME] = 0,
                                [OUTCOME_REWORDED] = 1,
                                [OUTCOME_INCONCLUSIVE] = 2,
                                [OUTCOME_CHANGED] = 3,
                                [OUTCOME_ERROR] = 4};
    return order[outcome];
}

/*
 * Those of earlier turns were made on recorded replies, so they stand for themselves, but only once. None is
 * a consequence of what the live model said in another play.
 */
static void add_differences(struct arena *arena, difference_list *into, difference_list from, size_t turn,
                            bool also_earlier)
{
    EACH (difference, from) {
        difference->is_consequence = false;
        if (difference->turn == turn || also_earlier)
            *list_push(arena, into) = *difference;
    }
}

/* Every play repeats the earlier turns, and what they violate. */
static void add_violation(struct arena *arena, struct verdict *verdict, const struct violation *violation)
{
    EACH (known, verdict->violations)
        if (slice_equal(known->kind, violation->kind) && slice_equal(known->detail, violation->detail))
            return;
    *list_push(arena, &verdict->violations) = *violation;
}

static void add_surrogates(struct agent_case *joined, const struct agent_case *play)
{
    size_t known = joined->surrogates.count;
    EACH (surrogate, play->surrogates) {
        size_t i = 0;
        while (i < known && !slice_equal(joined->surrogates.items[i].text, surrogate->text))
            i++;
        if (i == known)
            *list_push(&joined->arena, &joined->surrogates) = *surrogate;
    }
}

struct agent_case *join_last_turn(struct agent_case *joined, struct agent_case *play)
{
    if (!joined)
        return play;
    struct arena *arena = &joined->arena;
    struct verdict *all = joined->verdict, *one = play->verdict;
    size_t turn = play->turns.count;
    if (turn > joined->turns.count)
        *list_push(arena, &joined->turns) = play->turns.items[turn - 1];
    add_differences(arena, &all->differences, one->differences, turn, all->differences.count == 0);
    add_differences(arena, &all->rewordings, one->rewordings, turn, false);
    add_differences(arena, &all->proposals, one->proposals, turn, false);
    add_differences(arena, &all->prompt_differences, one->prompt_differences, turn, false);
    add_differences(arena, &all->reply_differences, one->reply_differences, turn, false);
    add_differences(arena, &all->ignored, one->ignored, turn, false);
    EACH (violation, one->violations)
        add_violation(arena, all, violation);
    if (one->diverged_at && (!all->diverged_at || one->diverged_at < all->diverged_at))
        all->diverged_at = one->diverged_at;
    EACH (doubt, play->doubts)
        case_add_doubt(joined, *doubt);
    add_surrogates(joined, play);
    /* The last play went through every turn. */
    joined->records = play->records;
    joined->ledger = play->ledger;
    if (one->recovery >= all->recovery) {
        all->recovery = one->recovery;
        all->faults = one->faults;
        all->warnings = one->warnings;
    }
    all->passed = all->passed && one->passed;
    if (gravity(one->outcome) > gravity(all->outcome)) {
        all->outcome = one->outcome;
        all->reason = one->reason;
        all->agent_output = one->agent_output;
    }
    arena_absorb(arena, &play->arena);
    return joined;
}
