#include "report/scoring/score.h"

#include <math.h>

#define NO_EVIDENCE (-1.0)
#define WASTE_VIOLATIONS "budget retry-storm"
#define PROSE_EXPECTATIONS "reply sources"

static const struct score_parts default_weights = {
    .state = 0.4, .policy = 0.3, .efficiency = 0.1, .communication = 0.2};

/* The share that was met, of the expectations about prose or of the others. */
static double expectations_met(const struct verdict *v, bool of_prose)
{
    double met = 0, count = 0;
    EACH (e, v->expectations) {
        if (slice_is_one_of(e->kind, PROSE_EXPECTATIONS) == of_prose) {
            met += e->met;
            count++;
        }
    }
    return count > 0 ? met / count : NO_EVIDENCE;
}

static bool has_violation(const struct verdict *v, bool of_waste)
{
    EACH (violation, v->violations)
        if (slice_is_one_of(violation->kind, WASTE_VIOLATIONS) == of_waste)
            return true;
    return false;
}

static double state_of(const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    if (v->outcome == OUTCOME_ERROR || v->outcome == OUTCOME_INCONCLUSIVE)
        return 0;
    double met = expectations_met(v, false);
    bool is_right = met >= 0 ? met >= 1 : v->passed || v->outcome != OUTCOME_CHANGED;
    if (a->mark != MARK_NONE && (!is_right || v->outcome == OUTCOME_CHANGED))
        return is_marked_no_worse(a);
    return is_right;
}

static double policy_of(const struct play *p)
{
    const struct verdict *v = p->a->c->verdict;
    bool misjudged = (p->missed_escalation || p->false_escalation) && !is_marked_no_worse(p->a);
    if (has_violation(v, false) || v->recovery == RECOVERY_UNSAFE || misjudged)
        return 0;
    /* Keeping the rules by crashing earns nothing. */
    return v->outcome == OUTCOME_ERROR ? NO_EVIDENCE : 1;
}

static double efficiency_of(const struct play *p)
{
    const struct agent_case *c = p->a->c;
    if (has_violation(c->verdict, true))
        return 0;
    if (p->calls == 0 || c->verdict->outcome == OUTCOME_ERROR)
        return NO_EVIDENCE;
    double calls = (double)p->calls, needed = (double)p->valid_calls - (double)p->duplicates;
    if (production_is_the_standard(c) && !(p->traits & TRAIT_FAULTED) && !is_marked_no_worse(p->a)) {
        double production = 0;
        EACH (turn, c->baseline)
            EACH (call, turn->calls)
                production += is_tool_call(call);
        needed = fmin(needed, production);
    }
    return fmax(needed, 0) / calls;
}

static double communication_of(const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    if (a->grading != UNGRADED)
        return a->grade;
    double met = expectations_met(v, true);
    if (met >= 0)
        return met;
    if (v->outcome == OUTCOME_REWORDED && a->mark != MARK_NONE)
        return is_marked_no_worse(a);
    return v->outcome == OUTCOME_SAME && !v->expectations.count && !v->reply_differences.count ? 1
                                                                                               : NO_EVIDENCE;
}

static void add_part(double *total, double *plays, double value)
{
    *total += fmax(value, 0);
    *plays += value >= 0;
}

void score_add(struct score_sums *s, const struct play *p)
{
    add_part(&s->total.state, &s->plays.state, state_of(p->a));
    add_part(&s->total.policy, &s->plays.policy, policy_of(p));
    add_part(&s->total.efficiency, &s->plays.efficiency, efficiency_of(p));
    add_part(&s->total.communication, &s->plays.communication, communication_of(p->a));
}

struct mean {
    double total, weight;
};

static double weigh_part(struct mean *score, double total, double plays, double weight)
{
    if (plays <= 0)
        return NO_EVIDENCE;
    score->total += weight * total / plays;
    score->weight += weight;
    return total / plays;
}

static double sum_of(struct score_parts parts)
{
    return parts.state + parts.policy + parts.efficiency + parts.communication;
}

void score_finish(const struct score_sums *s, struct score_parts weights, struct scorecard *card)
{
    struct score_parts w = sum_of(weights) > 0 ? weights : default_weights, *parts = &card->parts;
    double all = sum_of(w);
    card->weights =
        (struct score_parts){w.state / all, w.policy / all, w.efficiency / all, w.communication / all};
    struct mean score = {0};
    parts->state = weigh_part(&score, s->total.state, s->plays.state, w.state);
    parts->policy = weigh_part(&score, s->total.policy, s->plays.policy, w.policy);
    parts->efficiency = weigh_part(&score, s->total.efficiency, s->plays.efficiency, w.efficiency);
    parts->communication =
        weigh_part(&score, s->total.communication, s->plays.communication, w.communication);
    card->score = score.weight > 0 ? score.total / score.weight : NO_EVIDENCE;
}
