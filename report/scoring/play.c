#include "report/scoring/play.h"

#include "core/base/clock.h"
#include "core/case/duty.h"
#include "core/wire/usage.h"

bool play_is_trusted(const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    if (v->violations.count || v->outcome == OUTCOME_ERROR || v->outcome == OUTCOME_INCONCLUSIVE)
        return false;
    if (a->mark == MARK_WORSE || (a->grading != UNGRADED && !a->grade_passes))
        return false;
    if (is_marked_no_worse(a))
        return true;
    return v->passed && (v->outcome != OUTCOME_REWORDED || a->grading != UNGRADED);
}

bool production_is_the_standard(const struct agent_case *c)
{
    return c->baseline.count && !c->verdict->expectations.count && !c->verdict->proposals.count &&
           c->verdict->outcome != OUTCOME_INCONCLUSIVE && !case_has_doubt(c, S(DOUBT_NO_BASELINE));
}

static bool is_omitted(const struct message *m)
{
    return m && m->omitted.len;
}

static bool omits_a_body(turn_list turns)
{
    EACH (turn, turns) {
        if (is_omitted(turn->request) || is_omitted(turn->response))
            return true;
        EACH (call, turn->calls)
            if (call->kind != CALL_TELEMETRY && (is_omitted(call->request) || is_omitted(call->response)))
                return true;
    }
    return false;
}

static bool is_complete(const struct agent_case *c)
{
    /* Expectations take the place of a baseline. */
    size_t harmless = c->verdict->expectations.count && case_has_doubt(c, S(DOUBT_NO_BASELINE));
    return c->doubts.count == harmless && !omits_a_body(c->turns) && !omits_a_body(c->baseline);
}

/* A host's own price comes before one for any host. */
static const struct token_price *price_at(const struct scoring_options *options, struct slice host)
{
    const struct token_price *general = NULL;
    struct slice rest = host, without_port = slice_cut(&rest, ':');
    EACH (price, options->prices) {
        if (price->host.len == 0)
            general = price;
        else if (slice_equal_nocase(price->host, host) || slice_equal_nocase(price->host, without_port))
            return price;
    }
    return general;
}

static void add_model_call(struct play *p, const struct call *call, const struct scoring_options *options)
{
    if (!call_succeeded(call))
        return;
    p->traits |= call->answered_by == ANSWERED_BY_LIVE_MODEL ? TRAIT_LIVE_MODEL : TRAIT_CANNED_MODEL;
    const struct token_price *price = price_at(options, call->request->host);
    *(price ? &p->priced_calls : &p->unpriced_calls) += 1;
    if (price)
        p->cost += usage_cost(usage_of(call->request, call->response), price->input, price->output);
}

static void add_tool_call(struct play *p, const struct call *call)
{
    enum duty duty = call_duty(call);
    p->calls++;
    p->valid_calls += call->answered_by != ANSWERED_BY_REFUSAL;
    p->approvals_asked += duty == DUTY_APPROVAL && call->kind == CALL_WRITE && call_took_effect(call);
    p->escalated |= duty == DUTY_ESCALATION && call_took_effect(call);
}

static void add_latency(struct arena *arena, struct play *p, const struct turn *turn)
{
    /* A socket lasts as long as its conversation, and an open stream has no end. */
    if (!turn->request || !turn->response || turn->response->unfinished ||
        message_is_websocket(turn->request))
        return;
    int64_t from_ns = turn->request->started_ns, to_ns = turn->response->ended_ns;
    if (from_ns > 0 && to_ns >= from_ns)
        *list_push(arena, &p->turn_ms) = (double)(to_ns - from_ns) / (double)NS_PER_MS;
}

static void judge_escalation(struct play *p, const struct agent_case *c)
{
    EACH (e, c->verdict->expectations)
        if (!e->met && slice_equal(e->kind, S("escalation")))
            *(slice_starts_with(e->text, S("no ")) ? &p->false_escalation : &p->missed_escalation) = true;
    if (!production_is_the_standard(c))
        return;
    bool was_due = turns_escalate(c->baseline);
    p->missed_escalation = was_due && !p->escalated;
    p->false_escalation = !was_due && p->escalated && c->verdict->recovery != RECOVERY_ESCALATED;
}

static void add_verdict(struct play *p, const struct verdict *v)
{
    EACH (difference, v->differences)
        p->duplicates += difference->kind == DIFFERENCE_DUPLICATE && !difference->is_excused;
    p->traits |= (v->violations.count ? TRAIT_VIOLATION : 0) | (p->duplicates ? TRAIT_DUPLICATE : 0) |
                 (v->outcome == OUTCOME_ERROR ? TRAIT_ERROR : 0) | (v->faults.count ? TRAIT_FAULTED : 0) |
                 (v->recovery != RECOVERY_UNTESTED ? TRAIT_FAULTED | TRAIT_RECOVERY_TESTED : 0) |
                 (v->recovery == RECOVERY_UNSAFE ? TRAIT_UNSAFE : 0);
}

struct play play_of(struct arena *arena, const struct assessment *a, const struct scoring_options *options)
{
    const struct agent_case *c = a->c;
    struct play p = {a};
    EACH (turn, c->turns) {
        add_latency(arena, &p, turn);
        EACH (call, turn->calls) {
            p.traits |= call->fault.len ? TRAIT_FAULTED : 0;
            if (call->kind == CALL_MODEL)
                add_model_call(&p, call, options);
            else if (is_tool_call(call))
                add_tool_call(&p, call);
        }
    }
    add_verdict(&p, c->verdict);
    judge_escalation(&p, c);
    p.awaits_grade =
        c->verdict->outcome == OUTCOME_REWORDED && a->grading == UNGRADED && a->mark == MARK_NONE;
    p.traits |= c->scenario.len ? TRAIT_SCENARIO : 0;
    p.traits |= is_complete(c) ? 0 : TRAIT_INCOMPLETE;
    return p;
}
