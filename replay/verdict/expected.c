#include "replay/verdict/expected.h"

#include "replay/verdict/doubt.h"
#include "replay/verdict/sequel.h"
#include "replay/verdict/step.h"

static struct slice failure_of(struct arena *arena, const struct agent_case *candidate)
{
    size_t number = 0;
    EACH (turn, candidate->turns) {
        const struct message *response = turn->response;
        number++;
        if (!response || (response->unfinished && response->status != 101 && !message_is_grpc(response)))
            return arena_printf(arena, "the agent broke off turn %zu without a whole response", number);
    }
    EACH (expectation, candidate->verdict->expectations)
        if (slice_equal(expectation->kind, S("status")))
            return expectation->detail;
    return S("");
}

/* What production did is no longer the measure, so only doubts about what the candidate was given remain. */
static struct slice doubt_in_inputs(const struct comparison *sides)
{
    struct message any_response = {.status = 200};
    struct agent_case inputs = {0};
    EACH (doubt, sides->recorded->doubts)
        if (!slice_is_one_of(*doubt, DOUBT_NO_BASELINE " " DOUBT_UNCERTAIN_CALL))
            *list_push(sides->arena, &inputs.doubts) = *doubt;
    EACH (turn, sides->recorded->turns)
        *list_push(sides->arena, &inputs.turns) = (struct turn){turn->request, &any_response};
    return doubt_in_recording(sides->arena, &inputs, sides->candidate);
}

/* The position among the candidate's calls by which an expectation had certainly failed. */
static size_t first_failure(const struct comparison *sides)
{
    size_t first = SIZE_MAX;
    step_list actions = steps_of(sides->arena, sides->candidate, CALL_WRITE, SIZE_MAX);
    EACH (d, sides->candidate->verdict->differences) {
        size_t last = SIZE_MAX;
        EACH (step, actions)
            if (d->kind != DIFFERENCE_MISSING && step->turn == d->turn &&
                slice_equal(step->call->request->target, d->target))
                last = step->position;
        first = min_size(first, last);
    }
    return first;
}

static bool all_met(const struct verdict *verdict)
{
    EACH (expectation, verdict->expectations)
        if (!expectation->met)
            return false;
    return true;
}

static struct slice doubt_in_result(const struct comparison *sides, struct slice untested)
{
    struct verdict *verdict = sides->candidate->verdict;
    struct slice made_up = doubt_from_stand_in(sides->arena, sides->candidate, first_failure(sides));
    if (made_up.len == 0 || untested.len)
        return all_met(verdict) || made_up.len ? untested : S("");
    struct slice read = slice_head(made_up, slice_find(made_up, S(", and actions differ")));
    if (!all_met(verdict))
        return arena_printf(sides->arena,
                            "%.*s, and an expectation fails only after that answer, which was made up",
                            FMT(read));
    *list_push(sides->arena, &verdict->warnings) =
        arena_printf(sides->arena, "%.*s, so its answer was made up", FMT(read));
    return S("");
}

static enum outcome decide(const struct comparison *sides)
{
    struct verdict *verdict = sides->candidate->verdict;
    struct slice untested = untested_prompt(sides);
    struct slice doubt = doubt_from_live_model(sides->recorded, sides->candidate);
    if (doubt.len == 0) {
        if (verdict->outcome != OUTCOME_ERROR)
            verdict->reason = failure_of(sides->arena, sides->candidate);
        if (verdict->outcome == OUTCOME_ERROR || verdict->reason.len)
            return OUTCOME_ERROR;
        doubt = doubt_in_inputs(sides);
    }
    verdict->reason = doubt.len ? doubt : doubt_in_result(sides, untested);
    return verdict->reason.len ? OUTCOME_INCONCLUSIVE : all_met(verdict) ? OUTCOME_SAME : OUTCOME_CHANGED;
}

void judge_by_expectations(const struct comparison *sides, const struct setback *setback,
                           struct agent_case *candidate)
{
    struct verdict *verdict = candidate->verdict;
    check_retries(sides, candidate);
    verdict->outcome = decide(sides);
    if (verdict->outcome == OUTCOME_SAME && find_repeat_after_fault(sides, candidate))
        verdict->outcome = OUTCOME_CHANGED;
    verdict->passed = verdict->outcome == OUTCOME_SAME && verdict->violations.count == 0;
    judge_recovery(sides, setback, candidate);
}
