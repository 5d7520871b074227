/* Why one play is not plainly the same as production's. docs/changes.md gives the rules. */
#include "core/base/map.h"
#include "report/collisions.h"
#include "report/generic.h"
#include "report/stakes.h"
#include "report/titles.h"

/* A cause, and the actions that its value at risk has so far. */
struct finding {
    struct cause cause;
    call_list counted;
};

struct inquiry {
    struct arena *arena;
    struct assessment *a;
    const struct agent_case *c;
    difference_list differences;
    LIST(struct finding *) findings;
    struct map by_id; /* or by id and tool, for a cause that spans tools */
    call_list taken, counted;
};

static struct finding *note_as(struct inquiry *q, struct slice key, struct cause cause)
{
    struct finding *finding = map_get(&q->by_id, key);
    if (!finding) {
        finding = *list_push(q->arena, &q->findings) = arena_new(q->arena, struct finding);
        finding->cause = cause;
        map_put(&q->by_id, key, finding);
    }
    return finding;
}

static struct finding *note(struct inquiry *q, struct cause cause)
{
    return note_as(q, cause.id, cause);
}

static struct finding *note_sentence(struct inquiry *q, struct slice kind, struct slice lead,
                                     struct slice sentence, struct slice example)
{
    struct slice generic = generic_sentence(q->arena, q->c, sentence);
    struct cause cause = {.kind = kind, .example = example};
    cause.title = arena_printf(q->arena, "%.*s%s%.*s", FMT(lead), generic.len ? ": " : "", FMT(generic));
    cause_identify(q->arena, &cause, S(""));
    return note(q, cause);
}

static void charge(struct inquiry *q, struct finding *finding, const struct call *action)
{
    stakes_count(q->arena, &finding->counted, action, &finding->cause.at_risk, &finding->cause.unvalued);
}

static void charge_play(struct inquiry *q, const struct call *action)
{
    stakes_count(q->arena, &q->counted, action, &q->a->at_risk, &q->a->unvalued);
}

/* Whether something else accounts for it: an earlier difference, a doubt, or a crash before it was due. */
static bool follows(const struct verdict *v, const struct difference *d)
{
    return d->is_consequence || v->outcome == OUTCOME_INCONCLUSIVE ||
           (v->outcome == OUTCOME_ERROR && d->kind == DIFFERENCE_MISSING);
}

static void note_reason(struct inquiry *q)
{
    const struct verdict *v = q->c->verdict;
    struct slice kind = slice_of(outcome_names[v->outcome]), example = v->reason;
    struct slice gist = slice_head(v->reason, slice_find(v->reason, S(" (note that ")));
    EACH (d, v->prompt_differences)
        if (d->fields.count && !d->is_excused && slice_starts_with(gist, S("a model request differs")))
            example = field_example(q->arena, d->fields.items);
    note_sentence(q, kind, kind, gist, example);
}

/* A live model said something else, and all that differs in actions came later. */
static struct finding *note_divergence(struct inquiry *q, const struct cause *first)
{
    struct cause cause = *first;
    cause.title = arena_printf(q->arena, "after a different reply, %.*s", FMT(first->title));
    cause_identify(q->arena, &cause, first->id);
    struct finding *finding = note(q, cause);
    map_put(&q->by_id, first->id, finding);
    return finding;
}

static bool repeats_hidden_success(const struct agent_case *c, const struct difference *d)
{
    if (d->kind != DIFFERENCE_DUPLICATE || c->verdict->outcome == OUTCOME_INCONCLUSIVE ||
        d->turn - 1 >= c->turns.count)
        return false;
    EACH (call, c->turns.items[d->turn - 1].calls)
        if (call_success_was_hidden(call) && slice_equal(call->request->method, d->method) &&
            slice_equal(call->request->host, d->host) && slice_equal(call->request->target, d->target))
            return true;
    return false;
}

/* It is one flaw, whichever tool a fault happens to hit. So a mark on it would cover tools that nobody saw.
 */
static struct finding *note_careless_retry(struct inquiry *q, struct cause cause)
{
    cause.title = S("an action is duplicated when a fault hides its success");
    cause_identify(q->arena, &cause, S(""));
    q->a->has_more = true;
    return note_as(q, arena_printf(q->arena, "%.*s %.*s", FMT(cause.id), FMT(cause.tool)), cause);
}

static void note_actions(struct inquiry *q, bool consequences)
{
    const struct verdict *v = q->c->verdict;
    bool has_origin = q->findings.count > 0;
    EACH (d, q->differences) {
        if (d->is_excused || follows(v, d) != consequences)
            continue;
        const struct call *action = stakes_find_action(q->arena, q->c, d, &q->taken);
        charge_play(q, action);
        cause_list causes = causes_of(q->arena, q->c, d, ACTION);
        if (repeats_hidden_success(q->c, d)) {
            charge(q, note_careless_retry(q, causes.items[0]), action);
            has_origin = true;
            continue;
        }
        struct finding *charged = NULL;
        EACH (cause, causes) {
            struct finding *finding = consequences ? map_get(&q->by_id, cause->id) : note(q, *cause);
            if (!finding && !has_origin) {
                finding = note_divergence(q, cause);
            } else if (!finding) {
                finding = q->findings.items[0];
                q->a->has_more = true;
            }
            if (finding != charged)
                charge(q, finding, action);
            charged = finding;
        }
        has_origin = true;
    }
}

static void note_violations(struct inquiry *q)
{
    EACH (violation, q->c->verdict->violations) {
        struct slice lead = arena_printf(q->arena, "%.*s violation", FMT(violation->kind));
        struct finding *finding =
            note_sentence(q, S("violation"), lead, violation->detail, violation->detail);
        call_list actions = stakes_find_violators(q->arena, q->c, violation);
        EACH (action, actions) {
            finding->cause.tool = report_name(q->arena, *action);
            charge(q, finding, *action);
            charge_play(q, *action);
        }
    }
}

static bool is_about_actions(const struct expectation *e)
{
    return slice_is_one_of(e->kind, "action order forbid nothing others");
}

/* Those about actions have left differences, which say more. */
static void note_expectations(struct inquiry *q)
{
    const struct verdict *v = q->c->verdict;
    size_t about_actions = 0;
    EACH (e, v->expectations)
        about_actions += !e->met && is_about_actions(e);
    EACH (e, v->expectations)
        if (!e->met && !(is_about_actions(e) && about_actions <= v->differences.count))
            note_sentence(q, S("unmet"), arena_printf(q->arena, "unmet %.*s expectation", FMT(e->kind)),
                          e->text,
                          arena_printf(q->arena, "expected %.*s%s%.*s", FMT(e->text),
                                       e->detail.len ? ": " : "", FMT(e->detail)));
}

static void note_wording(struct inquiry *q, difference_list differences, enum role role, size_t before_turn)
{
    EACH (d, differences) {
        if (d->is_excused || d->is_consequence || d->turn >= before_turn)
            continue;
        cause_list causes = causes_of(q->arena, q->c, d, role);
        EACH (cause, causes)
            note(q, *cause);
    }
}

/* From the turn of a changed action on, replies are bound to differ. */
static size_t first_changed_turn(const struct verdict *v)
{
    size_t first = SIZE_MAX;
    EACH (d, v->differences)
        if (!d->is_excused)
            first = min_size(first, v->diverged_at ? min_size(v->diverged_at, d->turn) : d->turn);
    return first;
}

void assess_causes(struct arena *arena, struct assessment *a)
{
    struct inquiry q = {arena, a, a->c, without_collisions(arena, a->c)};
    const struct verdict *v = a->c->verdict;
    bool is_judged = v->outcome != OUTCOME_ERROR && v->outcome != OUTCOME_INCONCLUSIVE;
    if (!is_judged)
        note_reason(&q);
    note_actions(&q, false);
    note_actions(&q, true);
    if (is_judged)
        note_expectations(&q);
    /* A run from another program may give an outcome and nothing else. */
    if (q.findings.count == 0 && !v->passed && (v->outcome == OUTCOME_CHANGED || v->violations.count == 0))
        note_sentence(&q, S("changed"), S("failed, with no difference given"), v->reason, v->reason);
    note_violations(&q);
    size_t without_wording = q.findings.count;
    if (is_judged) {
        note_wording(&q, v->rewordings, REWORDED_ACTION, SIZE_MAX);
        note_wording(&q, v->reply_differences, REPLY, first_changed_turn(v));
    }
    if (v->outcome == OUTCOME_REWORDED && q.findings.count == without_wording)
        note_sentence(&q, S("reworded"), S("reworded, with no difference given"), S(""), S(""));
    EACH (finding, q.findings)
        *list_push(arena, &a->causes) = (*finding)->cause;
    map_free(&q.by_id);
}
