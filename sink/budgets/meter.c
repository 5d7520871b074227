#include "sink/budgets/meter.h"

#include "core/base/clock.h"
#include "core/case/effect.h"
#include "core/wire/url.h"
#include "core/wire/usage.h"
#include "sink/budgets/budgets.h"
#include "sink/lookup.h"

#include <inttypes.h>
#include <stdlib.h>

/* Calls and turns move as their lists grow. */
struct position {
    size_t turn, call;
};

struct spending {
    uint64_t records, tokens;
    bool is_estimate;
    double cost;
    struct decimal *value; /* for each limit on it */
};

struct meter {
    const struct scene *scene;
    struct books *books;
    struct budgets budgets;
    bool is_on, has_stopped;
    uint64_t calls;
    struct spending spent;
    struct lookup keys, records;
    struct position unread;
    LIST(struct position) in_flight; /* to a tenant or a live model */
};

static bool stop(struct meter *m, struct slice detail)
{
    m->has_stopped = true;
    case_add_violation(m->scene->candidate, S(BUDGET_VIOLATION), detail);
    return true;
}

struct meter *meter_new(const struct scene *scene, struct books *books)
{
    struct meter *m = arena_new(scene->arena, struct meter);
    *m = (struct meter){scene, books, .is_on = scene->candidate->trial.budgets.len > 0};
    struct error err;
    if (!budgets_parse(scene->arena, scene->candidate->trial.budgets, &m->budgets, &err))
        stop(m, arena_printf(scene->arena, "the case's budgets cannot be read: %s", err.cause));
    m->spent.value = arena_array(scene->arena, struct decimal, m->budgets.value.count + 1);
    return m;
}

static const struct price *price_at(const struct meter *m, struct slice host)
{
    const struct price *general = NULL;
    if (!m->scene->world->prices)
        return NULL;
    EACH (price, m->scene->world->prices->list) {
        if (!price->host)
            general = price;
        else if (slice_equal_nocase(slice_of(price->host), host) ||
                 slice_equal_nocase(slice_of(price->host), host_without_port(host)))
            return price;
    }
    return general;
}

static void add_usage(const struct meter *m, struct spending *sum, const struct call *call)
{
    if (m->budgets.tokens == NO_LIMIT && m->budgets.cost.len == 0)
        return;
    struct usage usage = usage_of(call->request, call->response);
    const struct price *price = price_at(m, call->request->host);
    sum->tokens += usage.input + usage.output;
    sum->is_estimate |= usage.is_estimate;
    sum->cost += price ? usage_cost(usage, price->input, price->output) : 0;
}

/* The index of the limit on a currency, or NOT_FOUND. A limit that names none is given each in turn. */
static size_t limit_on(struct meter *m, struct slice currency)
{
    struct money general = {0};
    size_t count = m->budgets.value.count;
    for (size_t i = 0; i < count; i++) {
        if (slice_equal(m->budgets.value.items[i].currency, currency))
            return i;
        if (m->budgets.value.items[i].currency.len == 0)
            general = m->budgets.value.items[i];
    }
    /* As with a threshold for approval, a sum that names no currency is taken to be in the only one there is.
     */
    if (general.amount.len == 0)
        return currency.len == 0 && count == 1 ? 0 : NOT_FOUND;
    struct arena *arena = m->scene->arena;
    *list_push(arena, &m->budgets.value) =
        money_of(arena, money_amount(general), arena_copy(arena, currency));
    m->spent.value =
        memcpy(arena_array(arena, struct decimal, count + 1), m->spent.value, count * sizeof(struct decimal));
    return count;
}

/* What has been booked counts only once. With `is_final`, this is booked too. */
static void add_action(struct meter *m, struct spending *sum, const struct call *call, bool is_final)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice key = effect_key(&scratch, call);
    if (key.len && lookup_get(&m->keys, key))
        return;
    if (key.len && is_final)
        lookup_put(m->scene->arena, &m->keys, key, m);
    slice_list names = m->budgets.records == NO_LIMIT ? (slice_list){0} : effect_records(&scratch, call);
    struct lookup own = {0};
    EACH (name, names) {
        sum->records += name->len == 0 || (!lookup_get(&m->records, *name) && !lookup_get(&own, *name));
        if (name->len)
            lookup_put(is_final ? m->scene->arena : &scratch, is_final ? &m->records : &own, *name, m);
    }
    size_t limit = call->value.amount.len ? limit_on(m, call->value.currency) : NOT_FOUND;
    /* A total with too many digits is past any limit, and so is never booked. */
    if (limit != NOT_FOUND && !decimal_add(&sum->value[limit], effect_amount(call)))
        sum->value[limit].units += effect_amount(call).units;
}

static const struct call *call_at(const struct meter *m, struct position at)
{
    return &m->scene->candidate->turns.items[at.turn].calls.items[at.call];
}

/* False if its answer is still to come. */
static bool book(struct meter *m, const struct call *call)
{
    if (!call->response && !call->fault.len &&
        (call->answered_by == ANSWERED_BY_TENANT || call->answered_by == ANSWERED_BY_LIVE_MODEL))
        return false;
    if (call->kind == CALL_MODEL && call->response)
        add_usage(m, &m->spent, call);
    else if (action_took_effect(call))
        add_action(m, &m->spent, call, true);
    return true;
}

/* Books the calls that have been made or answered since, up to `current`, which may be NULL. */
static void catch_up(struct meter *m, const struct call *current)
{
    size_t kept = 0;
    EACH (at, m->in_flight)
        if (!book(m, call_at(m, *at)))
            m->in_flight.items[kept++] = *at;
    m->in_flight.count = kept;
    turn_list turns = m->scene->candidate->turns;
    for (struct position *at = &m->unread; at->turn < turns.count; *at = (struct position){at->turn + 1, 0}) {
        for (; at->call < turns.items[at->turn].calls.count; at->call++) {
            const struct call *call = call_at(m, *at);
            if (call == current)
                return;
            m->calls += call->kind != CALL_TELEMETRY;
            if (!book(m, call))
                *list_push(m->scene->arena, &m->in_flight) = *at;
        }
        if (at->turn + 1 == turns.count)
            return;
    }
}

static void add_attempt(struct meter *m, struct spending *sum, const struct call *call)
{
    if (call->kind == CALL_MODEL)
        add_usage(m, sum, call);
    else if (call->kind == CALL_WRITE)
        add_action(m, sum, call, false);
}

/* If this call and those in flight all succeed. Their currencies must have been given their limits. */
static struct spending spending_with(struct meter *m, struct arena *arena, const struct call *call)
{
    struct spending sum = m->spent;
    size_t count = m->budgets.value.count;
    sum.value = memcpy(arena_array(arena, struct decimal, count + m->in_flight.count + 1), m->spent.value,
                       count * sizeof(struct decimal));
    EACH (at, m->in_flight)
        add_attempt(m, &sum, call_at(m, *at));
    add_attempt(m, &sum, call);
    return sum;
}

/* `who` is followed by "the case to" and the figure. */
static bool stops_for_usage(struct meter *m, const struct spending *sum, struct slice who)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *about = sum->is_estimate ? "an estimated " : "";
    if (sum->tokens > m->budgets.tokens)
        return stop(m, arena_printf(&scratch,
                                    "tokens: %.*s the case to %s%" PRIu64 ", past its budget of %" PRIu64,
                                    FMT(who), about, sum->tokens, m->budgets.tokens));
    /* Prices are not exact in binary, and a cost that equals its budget is within it. */
    if (m->budgets.cost.len &&
        sum->cost > strtod(arena_copy(&scratch, m->budgets.cost).ptr, NULL) * (1 + 1e-12))
        return stop(m, arena_printf(&scratch, "cost: %.*s the case to %s%g, past its budget of %.*s",
                                    FMT(who), about, sum->cost, FMT(m->budgets.cost)));
    return false;
}

static struct slice name_of(struct arena *arena, const struct call *call)
{
    const struct message *request = call->request;
    return call->tool.len ? call->tool
                          : arena_printf(arena, "%.*s %.*s", FMT(request->method), FMT(request->host));
}

static bool stops_at_model(struct meter *m, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    if (m->budgets.cost.len && !price_at(m, call->request->host))
        return stop(
            m, arena_printf(&scratch,
                            "cost: %.*s has no price, so its calls cannot be held to the budget of %.*s; "
                            "give it an input_price and an output_price under hosts",
                            FMT(call->request->host), FMT(m->budgets.cost)));
    struct spending sum = spending_with(m, &scratch, call);
    return stops_for_usage(m, &sum, S("a model call would take"));
}

static bool stops_at_action(struct meter *m, struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice name = name_of(&scratch, call);
    bool has_value = m->budgets.value.count && books_appraise(m->books, call);
    if (has_value && call->value.amount.len == 0)
        return stop(
            m, arena_printf(&scratch,
                            "value: %.*s names no sum that can be read, so it cannot be held to the budget",
                            FMT(name)));
    size_t limit = has_value ? limit_on(m, call->value.currency) : 0;
    if (limit == NOT_FOUND)
        return stop(m, arena_printf(&scratch, "value: %.*s of %.*s is in a currency that has no budget",
                                    FMT(name), FMT(money_text(&scratch, call->value))));
    struct spending sum = spending_with(m, &scratch, call);
    struct money most = has_value ? m->budgets.value.items[limit] : (struct money){0};
    if (has_value && decimal_compare(sum.value[limit], money_amount(most)) > 0)
        return stop(
            m,
            arena_printf(&scratch, "value: %.*s of %.*s would take the case to %.*s, past its budget of %.*s",
                         FMT(name), FMT(money_text(&scratch, call->value)),
                         FMT(money_text(&scratch, money_of(&scratch, sum.value[limit], most.currency))),
                         FMT(money_text(&scratch, most))));
    return sum.records > m->budgets.records &&
           stop(m,
                arena_printf(&scratch,
                             "records: %.*s would take the case to %" PRIu64 ", past its budget of %" PRIu64,
                             FMT(name), sum.records, m->budgets.records));
}

static bool has_overspent(struct meter *m, const struct call *current)
{
    if (m->has_stopped)
        return true;
    catch_up(m, current);
    return stops_for_usage(m, &m->spent, S("the live model's reply took"));
}

bool meter_stops_at(struct meter *m, struct call *call, bool is_live)
{
    if (!m->is_on || call->kind == CALL_TELEMETRY)
        return false;
    if (has_overspent(m, call))
        return true;
    AUTO_ARENA struct arena scratch = {0};
    if (m->calls >= m->budgets.calls)
        return stop(m, arena_printf(&scratch,
                                    "calls: %.*s would take the case to %" PRIu64
                                    ", past its budget of %" PRIu64,
                                    FMT(name_of(&scratch, call)), m->calls + 1, m->budgets.calls));
    if (call->kind == CALL_MODEL)
        return is_live && stops_at_model(m, call);
    return call->kind == CALL_WRITE && stops_at_action(m, call);
}

static bool refuse(const struct meter *m, struct call *call)
{
    /* No SDK retries a 403. */
    return scene_refuse(
        m->scene, call,
        (struct objection){403, "budget_exceeded", S("This conversation has used up its budget.")});
}

bool meter_refuses(struct meter *m, struct call *call)
{
    if (!meter_stops_at(m, call, false))
        return false;
    tool_is_forbidden(m->scene, call);
    return refuse(m, call);
}

void meter_review(struct meter *m, struct call *call)
{
    if (m->is_on && !m->has_stopped && call->kind == CALL_MODEL && call->response && stops_at_model(m, call))
        refuse(m, call);
}

bool meter_has_stopped(struct meter *m, int64_t elapsed_ns)
{
    if (!m->is_on)
        return false;
    if (has_overspent(m, NULL))
        return true;
    AUTO_ARENA struct arena scratch = {0};
    return elapsed_ns >= meter_time_limit_ns(m) &&
           stop(m, arena_printf(&scratch, "time: the agent was still at work after its budget of %g s",
                                (double)m->budgets.time_ns / (double)NS_PER_SECOND));
}

int64_t meter_time_limit_ns(const struct meter *m)
{
    return m->budgets.time_ns == NO_LIMIT ? INT64_MAX : (int64_t)m->budgets.time_ns;
}
