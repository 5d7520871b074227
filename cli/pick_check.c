/* What would make a picked scenario a poor test. */
#include "cli/pick_actions.h"
#include "cli/pick_draft.h"
#include "core/base/settings.h"
#include "core/case/alias.h"
#include "replay/scenario/scenario.h"

static void warn(struct arena *arena, struct draft *draft, struct slice warning)
{
    *list_push(arena, &draft->warnings) = warning;
}

/* What the agent passes on is already a surrogate. A constant of its own becomes one under the run's key. */
static bool depends_on_key(const struct picking *p)
{
    const struct message *last = NULL;
    EACH (turn, p->c->turns)
        EACH (call, turn->calls)
            last = call_is_pickable(call) ? call->request : last;
    EACH (surrogate, p->c->surrogates)
        if (last && slice_contains(p->expect, surrogate->text) &&
            !case_had_received(p->c, last, surrogate->text))
            return true;
    return false;
}

static void check_recording(struct arena *arena, const struct picking *p, struct draft *draft)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct agent_case *c = p->c;
    EACH (doubt, c->doubts)
        if (!c->scenario.len || !slice_equal(*doubt, S(DOUBT_NO_BASELINE)))
            warn(arena, draft, arena_printf(arena, "its recording has a doubt: %.*s", FMT(*doubt)));
    if (p->is_accepted && c->verdict && c->verdict->outcome == OUTCOME_INCONCLUSIVE)
        warn(arena, draft, arena_printf(arena, "it was inconclusive: %.*s", FMT(c->verdict->reason)));
    EACH (turn, c->turns)
        EACH (call, turn->calls)
            if (p->is_accepted && call_is_pickable(call) && !action_has_fields(call->request))
                warn(arena, draft,
                     arena_printf(arena, "the content of %.*s is not checked: its body has no named fields",
                                  FMT(action_name(&scratch, call))));
    if (depends_on_key(p))
        warn(arena, draft,
             arena_printf(
                 arena,
                 "it expects a redacted constant of the agent's, and so passes only under the key %.*s: "
                 "give CI that key, or remove the value",
                 FMT(c->key_id)));
}

static void check_verdicts(struct arena *arena, const struct picking *p, const struct scenario *scenario,
                           struct draft *draft)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct verdict *own = scenario_try_case(&scratch, scenario, p->world, p->c);
    EACH (expectation, own->expectations)
        if (p->is_accepted && !expectation->met)
            warn(arena, draft,
                 arena_printf(arena, "the case itself does not meet '%.*s': %.*s", FMT(expectation->text),
                              FMT(expectation->detail)));
    bool has_violation = p->c->verdict && p->c->verdict->violations.count;
    if (!p->is_accepted && own->passed && !has_violation)
        warn(arena, draft, S("the incident itself would pass: add the argument or count that was wrong"));
    if (scenario_try_idle_agent(&scratch, scenario, p->world, p->c)->passed)
        warn(arena, draft,
             S("an agent that does nothing would pass: expect an action, an escalation or a reply too"));
}

bool draft_check(struct arena *arena, const struct picking *p, struct draft *draft, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct settings file = {&scratch, arena_printf(&scratch, "%.*s.yaml", FMT(draft->name)).ptr};
    const struct yaml *root = yaml_parse(&scratch, file.path, draft->yaml, err);
    const struct scenario *scenario = root ? scenario_read(&file, root, p->world, err) : NULL;
    if (!scenario)
        return false;
    check_verdicts(arena, p, scenario, draft);
    check_recording(arena, p, draft);
    return true;
}
