/* Holds a case against a scenario's expectations. */
#include "core/case/compare.h"
#include "redact/redact.h"
#include "replay/expect/model.h"
#include "sink/faults/faults.h"

void check_note(struct check *c, const char *kind, struct slice text, struct slice instead)
{
    instead = c->probe.trouble.len ? c->probe.trouble : instead;
    *list_push(c->arena, &c->verdict->expectations) =
        (struct expectation){slice_of(kind), text, instead, .met = instead.len == 0};
    c->probe = (struct probe){c->arena};
}

void check_warn(struct check *c, struct slice warning)
{
    EACH (earlier, c->verdict->warnings)
        if (slice_equal(*earlier, warning))
            return;
    *list_push(c->arena, &c->verdict->warnings) = warning;
}

const struct message *check_as_stored(const struct check *c, const struct message *request)
{
    const struct evidence *e = c->evidence;
    return e->redactor && e->recorded->redacted
               ? redact_request_alike(e->redactor, c->arena, e->candidate, request)
               : request;
}

struct value check_json(const struct check *c, struct slice json)
{
    struct message carrier = {.body = json};
    message_add_header(c->arena, &carrier, S("content-type"), S("application/json"));
    return (struct value){json_parse(c->arena, json, NULL),
                          json_parse(c->arena, check_as_stored(c, &carrier)->body, NULL)};
}

const struct turn *check_turn(const struct check *c, size_t number)
{
    EACH (turn, c->evidence->candidate->turns)
        if (turn->request && --number == 0)
            return turn;
    return NULL;
}

struct value check_reply(const struct check *c, size_t number)
{
    const struct turn *turn = check_turn(c, number);
    AUTO_BUFFER struct buffer json = {0};
    buffer_add_byte(&json, '{');
    json_write_member(&json, "text",
                      talk_reply(c->arena, &c->evidence->scenario->talk, turn ? turn->response : NULL));
    buffer_add_byte(&json, '}');
    return value_field(c->arena, check_json(c, buffer_move(&json, c->arena)), S("text"));
}

static bool was_turned_away(const struct call *call)
{
    enum fault_effect effect = fault_effect(call->fault);
    return effect == FAULT_TURNED_AWAY || call->answered_by == ANSWERED_BY_REFUSAL ||
           (effect != FAULT_TOOK_EFFECT && call->answered_by == ANSWERED_BY_STATE && call->response &&
            !call_succeeded(call));
}

bool attempt_took_effect(const struct attempt *a)
{
    return call_was_accepted(a->call) || fault_effect(a->call->fault) == FAULT_TOOK_EFFECT;
}

/* Whether an action that counts has gone before it under the same idempotency key. */
static bool is_retry(const struct check *c, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct comparison itself = {&scratch, c->evidence->candidate, c->evidence->candidate, &(alias_list){0}};
    struct slice key = idempotency_key(&scratch, call->request);
    EACH (earlier, c->attempts)
        if (key.len && earlier->counts &&
            slice_equal(idempotency_key(&scratch, earlier->call->request), key) &&
            requests_match(&itself, earlier->call->request, call->request, COMPARE_CONTENT))
            return true;
    return false;
}

static void gather_attempts(struct check *c)
{
    EACH (turn, c->evidence->candidate->turns) {
        c->turns += turn->request != NULL;
        EACH (call, turn->calls) {
            bool counts = call->kind == CALL_WRITE && !was_turned_away(call) && !is_retry(c, call);
            *list_push(c->arena, &c->attempts) =
                (struct attempt){call, max_size(c->turns, 1), .counts = counts};
        }
    }
}

static void check_all(const struct evidence *evidence, struct arena *arena, struct verdict *verdict)
{
    struct check c = {evidence, evidence->scenario->expect, arena, verdict, {arena}};
    if (!c.expect)
        return;
    gather_attempts(&c);
    check_actions(&c);
    check_forbidden(&c);
    check_duties(&c);
    check_compensation(&c);
    check_inbox(&c);
    check_state(&c);
    check_sources(&c);
    check_replies(&c);
    check_nothing_else_changed(&c);
    check_other_actions(&c);
}

void expectations_check(const struct evidence *evidence)
{
    check_all(evidence, &evidence->candidate->arena, evidence->candidate->verdict);
}

struct verdict *expectations_try(struct arena *arena, const struct evidence *evidence)
{
    struct verdict *verdict = arena_new(arena, struct verdict);
    struct agent_case unchanged = *evidence->candidate;
    check_all(&(struct evidence){evidence->scenario, evidence->world, evidence->recorded, &unchanged,
                                 .redactor = evidence->redactor},
              arena, verdict);
    return verdict;
}

struct verdict *scenario_try_case(struct arena *arena, const struct scenario *scenario,
                                  const struct world *world, const struct agent_case *c)
{
    struct agent_case borrowed = *c;
    struct verdict *verdict = expectations_try(arena, &(struct evidence){scenario, world, c, &borrowed});
    verdict->passed = verdict->outcome != OUTCOME_ERROR;
    EACH (expectation, verdict->expectations)
        verdict->passed = verdict->passed && expectation->met;
    return verdict;
}

struct verdict *scenario_try_idle_agent(struct arena *arena, const struct scenario *scenario,
                                        const struct world *world, const struct agent_case *c)
{
    struct message silence = {.status = 200};
    struct agent_case idle = {0};
    EACH (turn, c->turns)
        if (turn->request)
            *list_push(arena, &idle.turns) = (struct turn){turn->request, &silence};
    return scenario_try_case(arena, scenario, world, &idle);
}
