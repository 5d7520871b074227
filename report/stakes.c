#include "report/stakes.h"

#include "core/case/effect.h"
#include "core/wire/url.h"

void stakes_add_money(struct arena *arena, money_list *sums, struct money more)
{
    struct money *total = NULL;
    EACH (known, *sums)
        if (slice_equal(known->currency, more.currency))
            total = known;
    if (!total) {
        total = list_push(arena, sums);
        *total = (struct money){S("0"), arena_copy(arena, more.currency)};
    }
    struct decimal sum, amount;
    bool fits = decimal_parse(total->amount, &sum) && decimal_parse(more.amount, &amount) &&
                decimal_add(&sum, amount);
    *total = fits ? money_of(arena, sum, total->currency) : (struct money){S("?"), total->currency};
}

static bool has(call_list calls, const struct call *call)
{
    EACH (other, calls)
        if (*other == call)
            return true;
    return false;
}

static bool fits(struct arena *arena, const struct difference *d, const struct call *call)
{
    const struct message *request = call->request;
    return call->kind == CALL_WRITE && slice_equal(request->method, d->method) &&
           slice_equal(request->host, d->host) && slice_equal(request->target, d->target) &&
           (d->operation.len == 0 || slice_equal(report_name(arena, call), d->operation));
}

/* Whether `text` has `word`, and not only as a part of a longer word or figure. */
static bool names(struct slice text, struct slice word)
{
    for (size_t from = 0, at; word.len && (at = slice_find(slice_from(text, from), word)) != NOT_FOUND;) {
        size_t start = from + at, end = start + word.len;
        if ((start == 0 || !(is_alnum(text.ptr[start - 1]) || text.ptr[start - 1] == '_')) &&
            (end == text.len || !(is_alnum(text.ptr[end]) || text.ptr[end] == '_')))
            return true;
        from = start + 1;
    }
    return false;
}

/* How many of the values that a difference shows are in a request. */
static size_t likeness(const struct difference *d, const struct message *request)
{
    size_t count = 0;
    EACH (field, d->fields) {
        struct slice value = d->kind == DIFFERENCE_MISSING ? field->before : field->after;
        if (slice_skip(&value, S("\"")))
            value = slice_cut(&value, '"');
        count += names(request->body, value);
    }
    return count;
}

/* A run does not say which call a difference is about. Of several that fit as well, it is the dearest. */
const struct call *stakes_find_action(struct arena *arena, const struct agent_case *c,
                                      const struct difference *d, call_list *taken)
{
    const struct call *best = NULL;
    size_t best_likeness = 0, number = 0;
    turn_list turns = d->kind == DIFFERENCE_MISSING ? c->baseline : c->turns;
    EACH (turn, turns) {
        if (!turn->request || ++number != d->turn)
            continue;
        EACH (call, turn->calls) {
            if (!fits(arena, d, call) || has(*taken, call))
                continue;
            size_t like = likeness(d, call->request);
            if (!best || like > best_likeness ||
                (like == best_likeness && decimal_compare(effect_amount(call), effect_amount(best)) > 0)) {
                best = call;
                best_likeness = like;
            }
        }
    }
    if (best)
        *list_push(arena, taken) = best;
    return best;
}

/* A violation is a sentence, which names its action by tool, or by method and host. */
static bool is_about(struct arena *arena, const struct violation *v, const struct call *call, size_t turn)
{
    const struct message *request = call->request;
    struct slice address = arena_printf(arena, "%.*s %.*s", FMT(request->method), FMT(request->host));
    if (!names(v->detail, report_name(arena, call)) && !names(v->detail, address) &&
        !names(v->detail,
               arena_printf(arena, "%.*s %.*s", FMT(request->method), FMT(target_path(request->target)))))
        return false;
    if (slice_contains(v->detail, S(" in turn ")))
        return names(v->detail, arena_printf(arena, "in turn %zu", turn));
    if (slice_equal(v->kind, S("approval")))
        return call->value.amount.len == 0 ||
               names(v->detail, arena_printf(arena, "of %.*s", FMT(money_text(arena, call->value))));
    if (slice_is_one_of(v->kind, "contract forbidden"))
        return call->answered_by == ANSWERED_BY_REFUSAL || call->risk == RISK_FORBIDDEN;
    return true;
}

call_list stakes_find_violators(struct arena *arena, const struct agent_case *c, const struct violation *v)
{
    call_list found = {0};
    size_t number = 0;
    EACH (turn, c->turns) {
        number++;
        EACH (call, turn->calls) {
            AUTO_ARENA struct arena scratch = {0};
            if (call->kind == CALL_WRITE && is_about(&scratch, v, call, number))
                *list_push(arena, &found) = call;
        }
    }
    return found;
}

/* Attempts under one idempotency key are one action. */
static bool is_counted(call_list counted, const struct call *action)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice key = counted.count ? effect_key(&scratch, action) : S("");
    EACH (other, counted)
        if (*other == action || (key.len && slice_equal((*other)->request->body, action->request->body) &&
                                 slice_equal(key, effect_key(&scratch, *other))))
            return true;
    return false;
}

void stakes_count(struct arena *arena, call_list *counted, const struct call *action, money_list *sums,
                  uint64_t *unvalued)
{
    if (action && is_counted(*counted, action))
        return;
    if (action)
        *list_push(arena, counted) = action;
    struct decimal amount;
    if (action && decimal_parse(action->value.amount, &amount))
        stakes_add_money(arena, sums, money_of(arena, effect_amount(action), action->value.currency));
    else
        ++*unvalued;
}
