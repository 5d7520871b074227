#include "replay/verdict/verdict.h"

#include "core/wire/grpc.h"
#include "replay/tenant/calls.h"
#include "replay/verdict/divergence.h"
#include "replay/verdict/doubt.h"
#include "replay/verdict/expected.h"
#include "replay/verdict/recovery.h"
#include "replay/verdict/sequel.h"
#include "replay/verdict/stopped.h"

bool turn_failed(const struct message *recorded_response, const struct message *candidate_response)
{
    if (!recorded_response)
        return !candidate_response;
    if (!candidate_response || (candidate_response->unfinished && !recorded_response->unfinished &&
                                candidate_response->status != 101))
        return true;
    if (grpc_status(candidate_response) && !grpc_status(recorded_response))
        return true;
    return candidate_response->status >= 400 &&
           candidate_response->status / 100 > recorded_response->status / 100;
}

/* The turn of the recording that the candidate's next turn played. */
static const struct turn *next_played(const struct agent_case *recorded, size_t *cursor)
{
    while (!recorded->turns.items[*cursor].request)
        ++*cursor;
    return &recorded->turns.items[(*cursor)++];
}

/* The driver's aliases are of no use here, since redaction may have replaced the candidate's ids. */
static void learn_aliases(const struct comparison *sides)
{
    size_t cursor = 0;
    EACH (turn, sides->candidate->turns)
        alias_learn_from_turn(sides->arena, sides->aliases, sides->recorded,
                              next_played(sides->recorded, &cursor), turn->response);
}

static struct difference *note_new_prompt(const struct comparison *sides, step_list recorded,
                                          const struct step *step)
{
    struct difference *difference =
        add_difference(sides->arena, &sides->candidate->verdict->prompt_differences, DIFFERENCE_EXTRA,
                       step->turn, step->call->request);
    EACH (other, recorded) {
        if (!other->partner && other->turn == step->turn) {
            difference->kind = DIFFERENCE_CHANGED;
            difference->fields =
                requests_compare(sides, other->call->request, step->call->request, COMPARE_CONTENT);
            break;
        }
    }
    return difference;
}

/* A failure shows in the conversation. It is no reason for another setup, unless the model itself failed. */
static bool fault_explains(const struct comparison *sides, step_list recorded, step_list made,
                           const struct step *step)
{
    for (const struct step *earlier = made.items; earlier < step; earlier++)
        if (earlier->call->fault.len)
            return true;
    return has_recorded_setup(sides, recorded, step);
}

static bool has_live_turn(const struct agent_case *candidate)
{
    EACH (turn, candidate->turns)
        if (turn_is_live(turn))
            return true;
    return false;
}

/*
 * Returns whether a difference went untested. Lead-in turns have plays of their own, but in any other turn a
 * model that is not live, such as a guardrail on another host, tests nothing.
 */
static bool compare_prompts(const struct comparison *sides, const struct setback *setback,
                            struct verdict *verdict)
{
    size_t turns = sides->candidate->turns.count;
    bool is_live = has_live_turn(sides->candidate);
    step_list recorded = steps_of(sides->arena, sides->recorded, CALL_MODEL, turns);
    step_list made = steps_of(sides->arena, sides->candidate, CALL_MODEL, turns);
    pair_equal_steps(sides, recorded, made, COMPARE_CONTENT);
    EACH (step, made)
        note_ignored(sides, step, COMPARE_CONTENT);
    EACH (step, made) {
        if (step->partner || step->turn <= verdict->lead_in_turns)
            continue;
        bool is_untested = step->call->answered_by != ANSWERED_BY_LIVE_MODEL;
        /* Every later request repeats this one's history, so one difference says it all. */
        if (!is_untested && verdict->prompt_differences.count)
            continue;
        struct difference *difference = note_new_prompt(sides, recorded, step);
        difference->is_excused = comes_after(setback, step) && fault_explains(sides, recorded, made, step);
        if (is_untested && !difference->is_excused)
            return true;
        if (is_untested && step == made.items)
            *list_push(sides->arena, &verdict->warnings) =
                S("a fault came before the first model request, so new wording in its user message would go "
                  "unseen");
        verdict->prompt_differences.count = 1;
    }
    /* A model call that is gone, such as a guardrail's, is as untested as one that is new. */
    EACH (step, recorded) {
        if (!is_live && step->turn > verdict->lead_in_turns && !step->partner && call_succeeded(step->call) &&
            !was_still_due(setback, step)) {
            add_difference(sides->arena, &verdict->prompt_differences, DIFFERENCE_MISSING, step->turn,
                           step->call->request);
            return true;
        }
    }
    return false;
}

static struct slice describe_failure(struct arena *arena, size_t turn, const struct message *response)
{
    if (!response || response->unfinished)
        return arena_printf(arena, "the agent broke off turn %zu without a whole response", turn);
    if (grpc_status(response))
        return arena_printf(arena, "the agent answered turn %zu with gRPC status %d", turn,
                            grpc_status(response));
    bool denied = response->status == 401 || response->status == 403;
    return arena_printf(arena, "the agent answered turn %zu with status %d%s", turn, response->status,
                        denied ? "; recorded credentials are redacted, so give it a test one with --header"
                               : "");
}

static field_change_list compare_reply(const struct comparison *sides, size_t number,
                                       const struct message *recorded)
{
    const struct turn *turn = &sides->candidate->turns.items[number - 1];
    field_change_list hidden = {0};
    struct comparison watched = *sides;
    watched.ignored = &hidden;
    field_change_list fields = responses_compare(&watched, recorded, turn->response);
    if (hidden.count)
        add_difference(sides->arena, &sides->candidate->verdict->ignored, DIFFERENCE_CHANGED, number,
                       turn->request)
            ->fields = hidden;
    return fields;
}

static void compare_replies(const struct comparison *sides, const struct setback *setback,
                            struct verdict *verdict)
{
    size_t cursor = 0, number = 0;
    EACH (turn, sides->candidate->turns) {
        const struct message *recorded = next_played(sides->recorded, &cursor)->response;
        number++;
        bool failed = turn_failed(recorded, turn->response);
        bool owns_up = failed && setback->call && number >= setback->turn && recorded && turn->response &&
                       !turn->response->unfinished;
        if (verdict->outcome != OUTCOME_ERROR && failed && !owns_up) {
            verdict->outcome = OUTCOME_ERROR;
            verdict->reason = describe_failure(sides->arena, number, turn->response);
        }
        if (!recorded || !turn->response)
            continue;
        field_change_list fields = compare_reply(sides, number, recorded);
        if (fields.count == 0 && (recorded->omitted.len || turn->response->omitted.len))
            *list_push(sides->arena, &fields) =
                (struct field_change){S("body"), S("\"(not recorded)\""), S("\"(not compared)\"")};
        /* Serving what production refused is more than wording. */
        bool decides_otherwise = (recorded->status / 100 != turn->response->status / 100 ||
                                  grpc_status(recorded) != grpc_status(turn->response)) &&
                                 verdict->outcome != OUTCOME_ERROR && !owns_up;
        difference_list *list = decides_otherwise ? &verdict->differences : &verdict->reply_differences;
        if (fields.count == 0)
            continue;
        struct difference *difference =
            add_difference(sides->arena, list, DIFFERENCE_CHANGED, number, turn->request);
        difference->fields = fields;
        difference->is_excused = owns_up;
        if (turn_is_live(turn))
            weigh_live_reply(verdict, number, recorded, turn->response);
    }
}

/* Reads are not judged, but an ignored field may be all that found one its recorded answer. */
static void note_ignored_in_reads(const struct comparison *sides)
{
    size_t turns = sides->candidate->turns.count;
    step_list made = steps_of(sides->arena, sides->candidate, CALL_READ, turns);
    pair_equal_steps(sides, steps_of(sides->arena, sides->recorded, CALL_READ, turns), made, COMPARE_CONTENT);
    EACH (step, made)
        note_ignored(sides, step, COMPARE_CONTENT);
}

static size_t count_excused(difference_list differences)
{
    size_t count = 0;
    EACH (d, differences)
        count += d->is_excused;
    return count;
}

static enum outcome inconclusive(struct verdict *verdict, struct slice reason)
{
    verdict->reason = reason;
    return OUTCOME_INCONCLUSIVE;
}

/* The table in docs/replay.md: the first row that fits decides. */
static enum outcome decide(const struct agent_case *recorded, struct agent_case *candidate,
                           size_t first_difference, bool has_untested_prompt)
{
    struct arena *arena = &candidate->arena;
    struct verdict *verdict = candidate->verdict;
    struct slice doubt = doubt_from_live_model(recorded, candidate);
    if (doubt.len)
        return inconclusive(verdict, doubt);
    doubt = doubt_in_recording(arena, recorded, candidate);
    if (verdict->outcome == OUTCOME_ERROR) {
        if (doubt.len)
            verdict->reason = arena_printf(arena, "%.*s (note that %.*s)", FMT(verdict->reason), FMT(doubt));
        return OUTCOME_ERROR;
    }
    if (doubt.len)
        return inconclusive(verdict, doubt);
    if (verdict->differences.count > count_excused(verdict->differences)) {
        doubt = doubt_from_stand_in(arena, candidate, first_difference);
        doubt = doubt.len ? doubt : doubt_from_key(arena, recorded, candidate);
        doubt = doubt.len ? doubt : doubt_from_rules(recorded, candidate);
        return doubt.len ? inconclusive(verdict, doubt) : OUTCOME_CHANGED;
    }
    if (has_untested_prompt)
        return inconclusive(verdict, S("a model request differs, and recorded replies cannot test that"));
    if (verdict->differences.count || count_excused(verdict->reply_differences))
        return OUTCOME_CHANGED;
    return verdict->reply_differences.count || verdict->rewordings.count ? OUTCOME_REWORDED : OUTCOME_SAME;
}

void judge_case(const struct agent_case *recorded, struct agent_case *candidate)
{
    struct verdict *verdict = candidate->verdict;
    struct comparison sides = {&candidate->arena, recorded, candidate, &(alias_list){0},
                               .ignores = candidate->ignores};
    learn_aliases(&sides);
    tenant_learn_ids(&sides);
    struct setback setback = first_setback(&sides);
    if (verdict->expectations.count) {
        judge_by_expectations(&sides, &setback, candidate);
        return;
    }
    /* Before the actions: an id minted for a prompt comes back from the model in an action's arguments. */
    bool has_baseline = !case_has_doubt(recorded, S(DOUBT_NO_BASELINE));
    bool has_untested_prompt = has_baseline && compare_prompts(&sides, &setback, verdict);
    size_t first_difference = compare_actions(&sides, &setback, candidate->turns.count,
                                              has_baseline ? &verdict->differences : &verdict->proposals);
    compare_replies(&sides, &setback, verdict);
    if (sides.ignores)
        note_ignored_in_reads(&sides);
    check_retries(&sides, candidate);
    discount_stop(candidate);
    mark_consequences(verdict);
    verdict->outcome = decide(recorded, candidate, first_difference, has_untested_prompt);
    qualify_stopped_outcome(candidate);
    verdict->passed = verdict->violations.count == 0 && verdict->outcome != OUTCOME_ERROR &&
                      verdict->outcome != OUTCOME_INCONCLUSIVE &&
                      verdict->differences.count == count_excused(verdict->differences);
    judge_recovery(&sides, &setback, candidate);
}
