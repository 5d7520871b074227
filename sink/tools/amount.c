#include "sink/tools/amount.h"

#include "core/wire/url.h"

enum { USUAL_PLACES = 2 };

struct slice source_text(struct source source, const struct request_fields *fields)
{
    return source.field.len ? json_text(fields->arena, request_field(fields, source.field)) : source.constant;
}

struct slice currency_among(struct arena *arena, const struct json *object)
{
    EACH_JSON (member, object)
        if (member->type == JSON_STRING &&
            slice_is_one_of(member->key, "currency currency_code currencyCode currency_iso_code ccy"))
            return json_text(arena, member);
    return S("");
}

struct slice stated_currency(const struct tool *tool, const struct request_fields *fields)
{
    if (tool->currency.constant.len || tool->currency.field.len)
        return source_text(tool->currency, fields);
    /* From the value's own object outwards. */
    struct slice found = {0};
    for (size_t len = tool->value.len; len-- > 0 && found.len == 0;)
        if (tool->value.ptr[len] == '.' || tool->value.ptr[len] == '[')
            found = currency_among(fields->arena, request_field(fields, slice_head(tool->value, len)));
    const struct json *const roots[] = {fields->arguments, json_get(fields->arguments, "params"),
                                        json_get(fields->arguments, "variables"), fields->query};
    for (size_t i = 0; i < COUNT_OF(roots) && found.len == 0; i++)
        found = currency_among(fields->arena, roots[i]);
    return found;
}

const struct json *stated_amount(const struct tool *tool, const struct request_fields *fields)
{
    const struct json *value = request_field(fields, tool->value);
    return json_is(value, JSON_NULL) ? NULL : value;
}

/* "stripe.com" of "api.stripe.com:443". */
static struct slice domain_of(const struct message *request)
{
    struct slice host = host_without_port(request->host);
    size_t dot = slice_find_last_byte(slice_head(host, slice_find_last_byte(host, '.')), '.');
    return dot == NOT_FOUND ? host : slice_from(host, dot + 1);
}

bool is_stripe_request(const struct message *request)
{
    return slice_is_one_of(domain_of(request), "stripe.com") ||
           message_header(request, "stripe-version").len ||
           slice_starts_with(message_header(request, "user-agent"), S("Stripe/"));
}

/* As a word of its own, so that "percents" is not one. */
static bool names_minor_unit(struct slice field)
{
    size_t start = 0;
    for (size_t i = 1; i <= field.len; i++) {
        if (i < field.len && is_alpha(field.ptr[i]) &&
            !(is_upper(field.ptr[i]) && is_lower(field.ptr[i - 1])))
            continue;
        if (slice_is_one_of(slice_between(field, start, i), "cent cents minor pence pennies paise"))
            return true;
        start = i < field.len && is_alpha(field.ptr[i]) ? i : i + 1;
    }
    return false;
}

/* Never by the look of the number: 10 and 10.5 must not be a hundred times apart. */
static bool counts_minor_units(const struct tool *tool, const struct message *request)
{
    if (tool->units != UNITS_INFERRED)
        return tool->units == UNITS_MINOR;
    return is_stripe_request(request) || names_minor_unit(tool->value) ||
           slice_is_one_of(domain_of(request), "squareup.com squareupsandbox.com adyen.com adyenpayments.com "
                                               "checkout.com gocardless.com razorpay.com");
}

static int minor_places(const struct message *request, struct slice currency)
{
    /* Where Stripe departs from ISO 4217. */
    if (slice_is_one_of(currency, "ISK UGX MGA") && is_stripe_request(request))
        return slice_equal(currency, S("MGA")) ? 0 : USUAL_PLACES;
    return currency_places(currency) < 0 ? USUAL_PLACES : currency_places(currency);
}

enum amount_fault amount_read(const struct tool *tool, const struct message *request,
                              const struct json *value, struct slice currency, struct decimal *amount)
{
    AUTO_ARENA struct arena scratch = {0};
    int shift = counts_minor_units(tool, request) ? minor_places(request, currency) : -1;
    if (!decimal_parse_scaled(json_text(&scratch, value), shift < 0 ? 0 : shift, amount))
        return AMOUNT_MALFORMED;
    int places = shift < 0 ? currency_places(currency) : shift;
    return places >= 0 && decimal_places(*amount) > places ? AMOUNT_TOO_PRECISE : AMOUNT_FINE;
}

struct slice amount_text(struct arena *arena, const struct tool *tool, const struct message *request,
                         struct decimal amount, struct slice currency)
{
    struct slice major = money_of(arena, amount, currency).amount;
    struct decimal minor;
    return counts_minor_units(tool, request) &&
                   decimal_parse_scaled(major, -minor_places(request, currency), &minor)
               ? decimal_text(arena, minor, 0)
               : major;
}
