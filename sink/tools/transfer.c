#include "sink/tools/transfer.h"

#include "core/wire/url.h"

#define PAYER S("payer")
#define PAYEE S("payee")

const struct account *account_named(const struct world *world, struct slice name)
{
    if (world->accounts)
        EACH (account, world->accounts->list)
            if (slice_equal(account->name, name))
                return account;
    return NULL;
}

/* The first objection stands. */
static void object(struct transfer *t, const char *code, struct slice message, struct slice field)
{
    if (t->objection.status == 0)
        t->objection = (struct objection){400, code, message, field};
}

static bool speaks_of_refund(struct slice text)
{
    return slice_find_nocase(text, S("refund")) != NOT_FOUND ||
           slice_find_nocase(text, S("revers")) != NOT_FOUND;
}

static bool is_reversal(struct tool_match match)
{
    return match.tool->compensates || speaks_of_refund(match.tool->name) ||
           speaks_of_refund(target_last_segment(match.pattern->path)) ||
           (match.pattern->path.len == 0 && speaks_of_refund(match.pattern->operation));
}

static struct slice account_for(struct transfer *t, struct source source, const struct request_fields *fields,
                                struct slice of_original, struct slice usual)
{
    struct slice name = source_text(source, fields);
    name = name.len ? name : of_original;
    if (name.len == 0 && source.field.len)
        object(t, "parameter_missing",
               arena_printf(fields->arena, "%.*s must name an account.", FMT(source.field)), source.field);
    return name.len ? name : usual;
}

/* The first that is known holds, and each of the others must agree. */
static void expect_currency(struct arena *arena, struct transfer *t, struct slice currency, const char *whose)
{
    if (t->currency.len == 0)
        t->currency = currency;
    else if (currency.len && !slice_equal(currency, t->currency))
        object(t, "currency_mismatch",
               arena_printf(arena, "The currency is %.*s, but the %s is in %.*s.", FMT(t->currency), whose,
                            FMT(currency)),
               S("currency"));
}

static void find_currency(struct transfer *t, const struct world *world, const struct request_fields *fields)
{
    struct slice stated = stated_currency(t->tool, fields);
    t->currency = currency_code(fields->arena, stated);
    if (stated.len && t->currency.len == 0)
        object(t, "invalid_currency", S("The currency must be a code such as USD."), S("currency"));
    if (t->original)
        expect_currency(fields->arena, t, t->original->currency, "payment");
    const struct account *const ends[] = {account_named(world, t->from), account_named(world, t->to)};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (ends[i])
            expect_currency(fields->arena, t, ends[i]->opening.currency, "account");
}

static void read_amount(struct arena *arena, struct transfer *t, const struct tool *counting,
                        const struct message *request, const struct json *value)
{
    enum amount_fault fault = amount_read(counting, request, value, t->currency, &t->amount);
    t->has_amount = fault != AMOUNT_MALFORMED;
    const char *problem = fault == AMOUNT_MALFORMED     ? "must be a number of at most 18 digits"
                          : decimal_sign(t->amount) < 0 ? "must not be negative"
                          : fault == AMOUNT_TOO_PRECISE ? "has a fraction of the currency's smallest unit"
                                                        : NULL;
    if (problem)
        object(t, "invalid_amount", arena_printf(arena, "%.*s %s.", FMT(counting->value), problem),
               counting->value);
}

/* A payment that is no tool's is taken to hold its amount as its refund does. */
static bool find_paid(struct arena *arena, const struct transfer *t, struct decimal *paid)
{
    const struct payment *original = t->original;
    *paid = original->paid;
    if (original->tool || !original->was_made_here)
        return original->tool;
    struct request_fields fields = request_fields_of(arena, NULL, original->request);
    return amount_read(t->tool, original->request, stated_amount(t->tool, &fields), t->currency, paid) ==
           AMOUNT_FINE;
}

static void bound_by_original(struct arena *arena, struct transfer *t, bool names_amount)
{
    struct decimal rest;
    if (!find_paid(arena, t, &rest) || !decimal_add(&rest, decimal_negated(t->original->returned)))
        return;
    if (decimal_sign(rest) <= 0 && decimal_sign(t->original->returned) > 0) {
        object(t, "charge_already_refunded", S("The payment has already been refunded in full."), S(""));
    } else if (!names_amount) {
        t->amount = rest;
        t->has_amount = true;
    } else if (decimal_compare(t->amount, rest) > 0) {
        object(t, "amount_too_large",
               arena_printf(arena, "The refund of %.*s is more than the %.*s that is left of the payment.",
                            FMT(money_text(arena, money_of(arena, t->amount, t->currency))),
                            FMT(money_text(arena, money_of(arena, rest, t->currency)))),
               t->tool->value);
    }
}

struct transfer transfer_of(struct arena *arena, const struct world *world, const struct payments *payments,
                            const struct call *call, const struct json *result)
{
    const struct tool *tool = call->kind == CALL_WRITE ? tool_named(world->tools, call->tool) : NULL;
    if (!tool || (tool->value.len == 0 && !tool->compensates))
        return (struct transfer){0};
    struct tool_match match = tool_for(world, call->request);
    struct request_fields fields = request_fields_of(arena, match.pattern, call->request);
    struct transfer t = {tool, .is_reversal = is_reversal(match)};
    t.original = t.is_reversal ? payment_named(payments, tool, call->request, &fields) : NULL;
    t.from = account_for(&t, tool->from, &fields, t.original ? t.original->to : S(""),
                         t.is_reversal ? PAYEE : PAYER);
    t.to = account_for(&t, tool->to, &fields, t.original ? t.original->from : S(""),
                       t.is_reversal ? PAYER : PAYEE);
    find_currency(&t, world, &fields);
    if (t.currency.len == 0)
        t.currency = currency_code(arena, currency_among(arena, result));

    /* A compensating tool without a value counts as the tool that it undoes. */
    const struct tool *counting =
        tool->value.len == 0 && t.original && t.original->tool ? t.original->tool : tool;
    const struct json *value = stated_amount(counting, &fields);
    if (value)
        read_amount(arena, &t, counting, call->request, value);
    if (t.original)
        bound_by_original(arena, &t, value);
    if (!value && !t.has_amount && tool->value.len)
        t.has_amount = amount_read(tool, call->request, field_at(arena, result, tool->value), t.currency,
                                   &t.amount) == AMOUNT_FINE;
    return t;
}

const struct json *implied_fields(struct arena *arena, const struct transfer *t,
                                  const struct message *request)
{
    struct slice name = t->tool->value;
    if (name.len == 0 || slice_contains(name, S(".")) || slice_contains(name, S("[")))
        return NULL;
    struct request_fields fields = request_fields_of(arena, NULL, request);
    /* Stripe is sent text in a form, and answers with a number and a code in small letters. */
    bool is_stripe = is_stripe_request(request);
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_byte(&out, '{');
    if (is_stripe || (t->original && !stated_amount(t->tool, &fields))) {
        json_write_string(&out, name);
        buffer_printf(&out, ":%.*s", FMT(amount_text(arena, t->tool, request, t->amount, t->currency)));
    }
    if (t->original && t->currency.len && stated_currency(t->tool, &fields).len == 0) {
        json_write_member(&out, "currency", t->currency);
        for (size_t i = 2; is_stripe && i < 2 + t->currency.len; i++)
            out.ptr[out.len - i] = to_lower(out.ptr[out.len - i]);
    }
    buffer_add_byte(&out, '}');
    return json_parse(arena, buffer_move(&out, arena), NULL);
}
