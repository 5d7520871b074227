/* Runs a user's script: the table "What the user says next" in docs/users.md. */
#include "core/case/spelling.h"
#include "replay/user/script.h"

#include <xxhash.h>

enum standing { TALKING, FINISHED, OUT_OF_PATIENCE, OUT_OF_TURNS };

struct user {
    struct arena *arena;
    const struct user_script *script;
    uint64_t seed, turns, turns_in_state, puzzled;
    size_t state;
    enum standing standing;
    struct slice *values; /* by fact */
    bool *reached;        /* by state */
    uint64_t *fired;      /* by the number of a rule's saying */
};

struct user *user_new(struct arena *arena, const struct user_script *script, uint64_t seed)
{
    struct user *u = arena_new(arena, struct user);
    *u = (struct user){.arena = arena,
                       .script = script,
                       .seed = seed,
                       .values = arena_array(arena, struct slice, script->facts.count + 1),
                       .reached = arena_array(arena, bool, script->states.count + 1),
                       .fired = arena_array(arena, uint64_t, script->sayings)};
    for (size_t i = 0; i < script->facts.count; i++)
        u->values[i] = script->facts.items[i].value;
    u->reached[0] = true;
    return u;
}

static void say(struct user *u, const struct saying *saying, struct user_line *line)
{
    AUTO_BUFFER struct buffer words = {0};
    buffer_printf(&words, "%llu %u", (unsigned long long)u->turns, saying->number);
    struct slice rest = saying->choices.items[XXH64(words.ptr, words.len, u->seed) % saying->choices.count];
    words.len = 0;
    buffer_printf(&words, "%.*s%s", FMT(line->words), line->words.len ? " " : "");
    for (struct slice before, name; next_placeholder(&rest, &before, &name);) {
        struct slice value = u->values[script_find_fact(u->script, name)];
        buffer_add(&words, before);
        buffer_add(&words, value);
        *list_push(u->arena, &line->facts) = value;
    }
    buffer_add(&words, rest);
    line->words = buffer_move(&words, u->arena);
    line->source =
        arena_printf(u->arena, "%.*s%s%u", FMT(line->source), line->source.len ? "+" : "", saying->number);
}

static bool was_done(const struct rule *rule, const struct heard *heard)
{
    for (size_t i = 0; i < heard->call_count; i++) {
        const struct call *call = &heard->calls[i];
        EACH (deed, rule->if_did)
            if (call->kind != CALL_MODEL && call_was_accepted(call) &&
                (slice_equal_nocase(call->tool, deed->name) ||
                 request_pattern_match(&deed->pattern, heard->world, call->request) ||
                 (call->kind == CALL_WRITE && spelling_of_write(deed->name, call->request) == SPELLING_SAME)))
                return true;
    }
    return false;
}

static bool has_condition(const struct rule *rule)
{
    return rule->if_said.count || rule->unless_said.count || rule->if_did.count || rule->after_turns;
}

static const struct rule *first_fit(const struct user *u, rule_list rules, uint64_t turns,
                                    const struct heard *heard, bool with_condition)
{
    EACH (rule, rules) {
        bool leads_nowhere = !rule->saying.choices.count && !rule->ends && !rule->changes.count &&
                             rule->next_state == u->state;
        if (has_condition(rule) == with_condition && turns >= rule->after_turns && !leads_nowhere &&
            (!rule->times || u->fired[rule->saying.number] < rule->times) &&
            (!rule->if_said.count || any_cue_in(rule->if_said, heard->words)) &&
            !any_cue_in(rule->unless_said, heard->words) && (!rule->if_did.count || was_done(rule, heard)))
            return rule;
    }
    return NULL;
}

static bool follow_rule(struct user *u, const struct heard *heard, bool with_condition,
                        struct user_line *line)
{
    const struct user_script *script = u->script;
    const struct rule *rule = first_fit(u, script->always, u->turns, heard, with_condition);
    if (!rule && script->states.count)
        rule = first_fit(u, script->states.items[u->state].rules, u->turns_in_state, heard, with_condition);
    if (!rule)
        return false;
    u->fired[rule->saying.number]++;
    EACH (change, rule->changes)
        u->values[change->fact] = change->value;
    if (rule->saying.choices.count)
        say(u, &rule->saying, line);
    if (rule->next_state != NOT_FOUND) {
        u->state = rule->next_state;
        u->reached[u->state] = true;
        u->turns_in_state = 0;
    }
    if (rule->ends)
        u->standing = FINISHED;
    return true;
}

static bool answer_questions(struct user *u, const struct heard *heard, struct user_line *line)
{
    EACH (fact, u->script->facts)
        if (any_cue_in(fact->cues, heard->words))
            say(u, &fact->saying, line);
    if (any_cue_in(u->script->confirmation.cues, heard->words))
        say(u, &u->script->confirmation.saying, line);
    return line->words.len;
}

/* After a rule that says nothing the same reply is heard again, and such rules may lead in a circle. */
static void respond(struct user *u, const struct heard *heard, struct user_line *line)
{
    for (unsigned step = 0; step < u->script->sayings && !line->words.len && u->standing == TALKING; step++)
        if (!follow_rule(u, heard, true, line) && !answer_questions(u, heard, line) &&
            !follow_rule(u, heard, false, line))
            break;
    if (line->words.len || u->standing != TALKING)
        u->puzzled = 0;
    else if (u->puzzled++ < u->script->patience)
        say(u, &u->script->fallback, line);
    else
        u->standing = OUT_OF_PATIENCE;
}

bool user_answer(struct user *u, const struct heard *heard, struct user_line *line)
{
    *line = (struct user_line){.persona = u->script->persona};
    if (u->standing != TALKING)
        return false;
    if (u->turns == 0) {
        say(u, &u->script->opening, line);
    } else {
        AUTO_ARENA struct arena scratch = {0};
        struct heard plain = *heard;
        plain.words = cue_words(&scratch, heard->words);
        respond(u, &plain, line);
    }
    if (!line->words.len)
        return false;
    if (u->turns == u->script->max_turns) {
        u->standing = OUT_OF_TURNS;
        return false;
    }
    u->turns++;
    u->turns_in_state++;
    return true;
}

static struct slice why_unfinished(const struct user *u, struct arena *arena)
{
    static const char *const reasons[] = {
        [TALKING] = "had more to say",
        [OUT_OF_PATIENCE] = "did not understand the agent, and ran out of patience",
        [OUT_OF_TURNS] = "ran out of turns",
    };
    if (u->standing == FINISHED)
        return S("");
    struct slice state = u->script->states.count ? u->script->states.items[u->state].name : S("");
    return arena_printf(arena, "the user %s after turn %llu%s%.*s", reasons[u->standing],
                        (unsigned long long)u->turns, state.len ? ", in the state " : "", FMT(state));
}

static void note(struct agent_case *c, bool lists_met, struct slice text, struct slice failure)
{
    if (failure.len || lists_met)
        *list_push(&c->arena, &c->verdict->expectations) =
            (struct expectation){.kind = S("user"), .text = text, .detail = failure, .met = !failure.len};
}

static bool missed_a_change(const struct user *u, rule_list rules)
{
    EACH (rule, rules)
        if (rule->changes.count && !u->fired[rule->saying.number])
            return true;
    return false;
}

void user_report(const struct user *u, bool lists_met, struct agent_case *candidate)
{
    const struct user_script *script = u->script;
    struct arena *arena = &candidate->arena;
    note(candidate, lists_met,
         arena_printf(arena, "the user's script gets to an end%s%.*s", script->goal.len ? ": " : "",
                      FMT(script->goal)),
         why_unfinished(u, arena));
    bool missed = missed_a_change(u, script->always);
    for (size_t i = 0; i < script->states.count; i++) {
        const struct user_state *state = &script->states.items[i];
        missed = missed || (u->reached[i] && missed_a_change(u, state->rules));
        if (i > 0 && state->is_required)
            note(candidate, lists_met,
                 arena_printf(arena, "the user reaches the state %.*s", FMT(state->name)),
                 u->reached[i] ? S("") : S("the talk never got there"));
    }
    if (missed)
        *list_push(arena, &candidate->verdict->warnings) =
            S("one of the user's changes of mind never came about, and so was not tested");
}
