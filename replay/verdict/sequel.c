#include "replay/verdict/sequel.h"

#include "core/base/buffer.h"
#include "replay/verdict/step.h"

#define HISTORIES "messages input contents"

struct prompts {
    const struct comparison *sides;
    step_list recorded, made;
    size_t departure_turn, departure_position; /* of the first action that differs, or SIZE_MAX */
};

static bool is_tool_result(struct arena *arena, const struct json *part)
{
    struct slice type = json_text(arena, json_get(part, "type"));
    return slice_is_one_of(type, "tool_result function_call_output function_call reasoning") ||
           json_get(part, "functionResponse") || json_get(part, "function_response") ||
           json_get(part, "toolResult");
}

/* Whether an entry of a history is the model's or a tool's, and so holds no instruction and no user's words.
 */
static bool is_sequel(struct arena *arena, const struct json *entry)
{
    if (slice_is_one_of(json_text(arena, json_get(entry, "role")), "assistant model tool function") ||
        is_tool_result(arena, entry))
        return true;
    const struct json *parts =
        json_get(entry, "parts") ? json_get(entry, "parts") : json_get(entry, "content");
    EACH_JSON (part, parts)
        if (!is_tool_result(arena, part))
            return false;
    return json_first(parts);
}

static bool is_kept(struct arena *arena, const struct json *entry, const struct message *earlier)
{
    if (!earlier)
        return slice_is_one_of(json_text(arena, json_get(entry, "role")), "system developer");
    return !is_sequel(arena, entry) || slice_contains(earlier->body, entry->raw);
}

/* The request without what the model and the tools have added to its history since `earlier`, which may be
 * NULL: see setup_of(). */
static const struct message *without_sequel(struct arena *arena, const struct message *request,
                                            const struct message *earlier)
{
    AUTO_BUFFER struct buffer body = {0};
    const struct json *root = json_parse(arena, request->body, NULL);
    if (!json_is(root, JSON_OBJECT))
        return request;
    buffer_add_byte(&body, '{');
    EACH_JSON (member, root) {
        if (!earlier && slice_is_one_of(member->key, "prompt previous_response_id tool_choice"))
            continue;
        json_write_comma(&body);
        buffer_printf(&body, "\"%.*s\":", FMT(member->key));
        if ((earlier && member->type != JSON_ARRAY) || !slice_is_one_of(member->key, HISTORIES)) {
            buffer_add(&body, member->raw);
            continue;
        }
        buffer_add_byte(&body, '[');
        EACH_JSON (entry, member) {
            if (!is_kept(arena, entry, earlier))
                continue;
            json_write_comma(&body);
            buffer_add(&body, entry->raw);
        }
        buffer_add_byte(&body, ']');
    }
    buffer_add_byte(&body, '}');
    struct message *rest = message_borrow(arena, request);
    rest->body = buffer_move(&body, arena);
    return rest;
}

/* The request without its conversation: the model, its instructions, its tools and its settings. */
static const struct message *setup_of(struct arena *arena, const struct message *request)
{
    return without_sequel(arena, request, NULL);
}

bool has_recorded_setup(const struct comparison *sides, step_list recorded, const struct step *step)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct message *made = setup_of(&scratch, step->call->request);
    EACH (other, recorded) {
        AUTO_ARENA struct arena theirs = {0};
        if (requests_match(sides, setup_of(&theirs, other->call->request), made, COMPARE_CONTENT))
            return true;
    }
    return false;
}

static void depart_at(struct prompts *p, size_t turn, size_t position)
{
    p->departure_turn = min_size(p->departure_turn, turn);
    p->departure_position = min_size(p->departure_position, position);
}

/* An action that is left out is missed just after the last model call that production made before it. */
static size_t where_missed(const struct prompts *p, const struct step *action)
{
    size_t position = 0;
    EACH (prompt, p->recorded)
        if (prompt->partner && prompt->position < action->position)
            position = prompt->partner->position;
    return position;
}

static void find_departure(struct prompts *p)
{
    const struct comparison *sides = p->sides;
    size_t turns = sides->candidate->turns.count;
    step_list recorded = steps_of(sides->arena, sides->recorded, CALL_WRITE, turns);
    step_list made = steps_of(sides->arena, sides->candidate, CALL_WRITE, turns);
    step_list reads = steps_of(sides->arena, sides->candidate, CALL_READ, turns);
    pair_equal_steps(sides, recorded, made, COMPARE_CONTENT);
    EACH (step, made)
        if (!step->partner || step->partner->turn != step->turn || step->call->fault.len ||
            step->call->answered_by != ANSWERED_BY_RECORDING)
            depart_at(p, step->turn, step->position);
    EACH (step, reads)
        if (step->call->fault.len)
            depart_at(p, step->turn, step->position);
    EACH (step, recorded)
        if (!step->partner || step->partner->turn != step->turn)
            depart_at(p, step->turn, where_missed(p, step));
}

/* `agreed` is the last request that both sides made alike: without one, nothing shows that the prompt is the
 * same. */
static bool pair_as_sequel(struct prompts *p, struct step *step, const struct step *agreed)
{
    if (!agreed || step->position <= p->departure_position)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    const struct message *made = without_sequel(&scratch, step->call->request, agreed->call->request);
    EACH (other, p->recorded) {
        if (other->partner || other->turn != step->turn ||
            !requests_match(p->sides,
                            without_sequel(&scratch, other->call->request, agreed->partner->call->request),
                            made, COMPARE_CONTENT))
            continue;
        step->partner = other;
        other->partner = step;
        return true;
    }
    return false;
}

static struct slice note_changed(const struct prompts *p, const struct step *step)
{
    const struct comparison *sides = p->sides;
    struct difference *d = add_difference(sides->arena, &sides->candidate->verdict->prompt_differences,
                                          DIFFERENCE_EXTRA, step->turn, step->call->request);
    EACH (other, p->recorded) {
        if (d->kind == DIFFERENCE_EXTRA && !other->partner && other->turn == step->turn) {
            d->kind = DIFFERENCE_CHANGED;
            d->fields = requests_compare(sides, other->call->request, step->call->request, COMPARE_CONTENT);
        }
    }
    return step->call->answered_by == ANSWERED_BY_RECORDING
               ? S("a model request differs, and recorded replies cannot test that")
               : S("the model was asked for a reply that is neither recorded nor scripted, and got a made-up "
                   "one");
}

/* A fix may end a turn sooner, but a call that is gone from before one that stays, such as a guardrail's, is
 * untested. */
static bool was_cut_short(const struct prompts *p, const struct step *gone)
{
    EACH (later, p->recorded)
        if (later > gone && later->turn == gone->turn && later->partner)
            return false;
    return gone->turn >= p->departure_turn;
}

/* Those of a live model are real, a script's are the scenario's own, and a failure is no reply. */
static bool needs_recording(const struct call *call)
{
    return call->answered_by == ANSWERED_BY_RECORDING || call->answered_by == ANSWERED_BY_STAND_IN ||
           call->answered_by == ANSWERED_BY_CONTRACT;
}

struct slice untested_prompt(const struct comparison *sides)
{
    struct verdict *verdict = sides->candidate->verdict;
    size_t turns = sides->candidate->turns.count, first_sequel = 0;
    struct prompts p = {
        sides, steps_of(sides->arena, sides->recorded, CALL_MODEL, turns), {0}, SIZE_MAX, SIZE_MAX};
    step_list asked = steps_of(sides->arena, sides->candidate, CALL_MODEL, turns);
    bool is_answered_otherwise = false;
    EACH (step, asked) {
        if (step->call->fault.len && !call_succeeded(step->call))
            depart_at(&p, step->turn, step->position);
        else if (needs_recording(step->call))
            *list_push(sides->arena, &p.made) = *step;
        else
            is_answered_otherwise = true;
    }
    pair_equal_steps(sides, p.recorded, p.made, COMPARE_CONTENT);
    find_departure(&p);
    const struct step *agreed = NULL;
    EACH (step, p.made) {
        if (step->partner)
            agreed = step;
        else if (step->turn <= verdict->lead_in_turns)
            continue;
        else if (step->call->answered_by != ANSWERED_BY_RECORDING || !pair_as_sequel(&p, step, agreed))
            return note_changed(&p, step);
        else if (first_sequel == 0)
            first_sequel = step->turn;
    }
    EACH (step, p.recorded) {
        if (is_answered_otherwise || step->partner || step->turn <= verdict->lead_in_turns ||
            !call_succeeded(step->call) || was_cut_short(&p, step))
            continue;
        add_difference(sides->arena, &verdict->prompt_differences, DIFFERENCE_MISSING, step->turn,
                       step->call->request);
        return S("a model request is gone, and recorded replies cannot test that");
    }
    if (first_sequel)
        *list_push(sides->arena, &verdict->warnings) =
            arena_printf(sides->arena,
                         "from turn %zu the model was told of other tool results than in production, but its "
                         "replies are the recorded ones: what it would say to them is not tested",
                         first_sequel);
    return S("");
}
