#include "report/gate_evidence.h"

#include "core/case/duty.h"
#include "core/case/effect.h"

/* What does not fit earns no autonomy. */
enum { MAX_TOOLS = 4096, MAX_CURRENCIES = 200 };

static bool is_unaccepted_change(const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    if (a->mark != MARK_NONE)
        return a->mark == MARK_WORSE;
    if (v->passed || v->outcome == OUTCOME_ERROR)
        return false;
    /* Where the recording is in doubt, a difference may be its own fault: that costs only trust. */
    if (v->outcome == OUTCOME_INCONCLUSIVE)
        return v->differences.count && !a->c->doubts.count;
    return v->outcome == OUTCOME_CHANGED || !v->violations.count;
}

static void add_risk(struct gate_evidence *e, struct money risk)
{
    struct decimal amount;
    if (!decimal_parse(risk.amount, &amount)) {
        e->risk_is_unknown = true;
        return;
    }
    EACH (worst, e->worst_at_risk) {
        if (slice_equal(worst->currency, risk.currency)) {
            if (decimal_compare(amount, money_amount(*worst)) > 0)
                *worst = money_of(&e->arena, amount, worst->currency);
            return;
        }
    }
    if (e->worst_at_risk.count == MAX_CURRENCIES)
        e->risk_is_unknown = true;
    else
        *list_push(&e->arena, &e->worst_at_risk) =
            money_of(&e->arena, amount, arena_copy(&e->arena, risk.currency));
}

/* Keeps the list in falling order. */
static void keep_largest(struct gate_evidence *e, sound_use_list *uses, struct sound_use use)
{
    size_t at = 0;
    while (at < uses->count && uses->items[at].case_hash != use.case_hash)
        at++;
    if (at == uses->count && uses->count < e->keep) {
        *list_push(&e->arena, uses) = use;
    } else {
        at -= at == uses->count;
        if (decimal_compare(use.amount, uses->items[at].amount) <= 0)
            return;
    }
    for (; at > 0 && decimal_compare(uses->items[at - 1].amount, use.amount) < 0; at--)
        uses->items[at] = uses->items[at - 1];
    uses->items[at] = use;
}

bool amount_reached(sound_use_list uses, size_t cases, struct decimal *amount)
{
    if (cases == 0 || uses.count < cases)
        return false;
    *amount = uses.items[cases - 1].amount;
    return true;
}

static struct tool_record *tool_of(struct gate_evidence *e, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice name = report_name(&scratch, call);
    struct tool_record *tool = map_get(&e->tools, name);
    if (!tool && e->tools.count < MAX_TOOLS) {
        tool = arena_new(&e->arena, struct tool_record);
        map_put(&e->tools, arena_copy(&e->arena, name), tool);
    }
    return tool;
}

static struct currency_record *currency_of(struct gate_evidence *e, struct tool_record *tool,
                                           struct slice code)
{
    EACH (known, tool->currencies)
        if (slice_equal(known->currency, code))
            return known;
    if (tool->currencies.count == MAX_CURRENCIES)
        return NULL;
    struct currency_record *added = list_push(&e->arena, &tool->currencies);
    added->currency = arena_copy(&e->arena, code);
    return added;
}

static void add_action(struct gate_evidence *e, const struct call *call, uint64_t case_hash, bool is_sound,
                       bool went_wrong)
{
    struct tool_record *tool = tool_of(e, call);
    if (!tool)
        return;
    tool->has_value |= call->value.amount.len > 0;
    if (is_sound)
        keep_largest(e, &tool->uses, (struct sound_use){case_hash});
    struct decimal amount;
    struct currency_record *record =
        decimal_parse(call->value.amount, &amount) ? currency_of(e, tool, call->value.currency) : NULL;
    if (!record)
        return;
    amount = effect_amount(call);
    if (is_sound)
        keep_largest(e, &record->largest, (struct sound_use){case_hash, amount});
    if (went_wrong && (!record->went_wrong || decimal_compare(amount, record->least_wrong) < 0))
        record->least_wrong = amount;
    record->went_wrong |= went_wrong;
}

static void add_actions(struct gate_evidence *e, const struct assessment *a, bool went_wrong)
{
    uint64_t case_hash = hash_bytes(a->c->id);
    bool is_supervised = false; /* what follows a request for approval shows nothing about acting alone */
    EACH (turn, a->c->turns) {
        EACH (call, turn->calls) {
            if (call->kind != CALL_WRITE)
                continue;
            bool asks = call_duty(call) == DUTY_APPROVAL;
            bool is_sound = a->trusted && !went_wrong && (asks || !is_supervised) && action_took_effect(call);
            add_action(e, call, case_hash, is_sound, went_wrong);
            is_supervised |= asks;
        }
    }
}

void gate_evidence_add(struct gate_evidence *e, const struct assessment *a)
{
    const struct agent_case *c = a->c;
    bool is_change = is_unaccepted_change(a);
    bool went_wrong = is_change || c->verdict->violations.count || c->verdict->outcome == OUTCOME_ERROR;
    e->unaccepted_changes += is_change;
    if (c->repeat > 0 && !map_get(&e->repeated, c->id))
        map_put(&e->repeated, arena_copy(&e->arena, c->id), e);
    if (went_wrong) {
        e->risk_is_unknown |= a->unvalued > 0;
        EACH (risk, a->at_risk)
            add_risk(e, *risk);
    }
    if (e->keep)
        add_actions(e, a, went_wrong);
}

void gate_evidence_free(struct gate_evidence *e)
{
    map_free(&e->tools);
    map_free(&e->repeated);
    arena_free(&e->arena);
}
