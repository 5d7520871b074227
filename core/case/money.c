#include "core/case/money.h"

#include "core/base/map.h"

enum { MAX_CODE_BYTES = 16 };

struct slice currency_code(struct arena *arena, struct slice text)
{
    if (text.len < 2 || text.len > MAX_CODE_BYTES || !is_alpha(text.ptr[0]))
        return S("");
    char code[MAX_CODE_BYTES];
    for (size_t i = 0; i < text.len; i++) {
        if (!is_alnum(text.ptr[i]))
            return S("");
        code[i] = to_upper(text.ptr[i]);
    }
    return arena_copy(arena, slice_at(code, text.len));
}

int currency_places(struct slice code)
{
    static const char *const by_places[] = {
        "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF", "",
        "USD EUR GBP AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BOV BRL BSD BTN BWP "
        "BYN BZD CAD CDF CHE CHF CHW CNY COP COU CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB FJD FKP GEL GHS GIP "
        "GMD GTQ GYD HKD HNL HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL "
        "MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN "
        "QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD "
        "TWD TZS UAH USN UYU UZS VED VES WST XCD XCG YER ZAR ZMW ZWG",
        "BHD IQD JOD KWD LYD OMR TND", "CLF UYW"};
    for (int places = 0; code.len == 3 && places < (int)COUNT_OF(by_places); places++)
        if (slice_is_one_of(code, by_places[places]))
            return places;
    return -1;
}

struct money money_of(struct arena *arena, struct decimal amount, struct slice currency)
{
    return (struct money){decimal_text(arena, amount, currency_places(currency)), currency};
}

bool money_parse(struct arena *arena, struct slice text, struct money *money)
{
    struct slice second = slice_trim(text), first = slice_cut(&second, ' ');
    bool code_leads = first.len && is_alpha(first.ptr[0]);
    struct slice written = slice_trim(code_leads ? first : second), code = currency_code(arena, written);
    struct decimal amount;
    if (code.len != written.len || !decimal_parse(slice_trim(code_leads ? second : first), &amount))
        return false;
    *money = money_of(arena, amount, code);
    return true;
}

struct decimal money_amount(struct money money)
{
    struct decimal amount;
    return decimal_parse(money.amount, &amount) ? amount : (struct decimal){0};
}

struct slice money_text(struct arena *arena, struct money money)
{
    return arena_printf(arena, "%.*s%s%.*s", FMT(money.amount), money.currency.len ? " " : "",
                        FMT(money.currency));
}

struct tally {
    struct slice account, currency;
    struct decimal settled, pending;
    bool is_unknown;
};

struct tallies {
    struct arena *arena;
    struct map by_name;
    LIST(struct tally *) in_order;
};

static struct tally *tally_of(struct tallies *t, struct slice account, struct slice currency)
{
    struct slice name = arena_printf(t->arena, "%.*s %.*s", FMT(currency), FMT(account));
    struct tally *tally = map_get(&t->by_name, name);
    if (!tally) {
        tally = *list_push(t->arena, &t->in_order) = arena_new(t->arena, struct tally);
        *tally = (struct tally){account, currency};
        map_put(&t->by_name, name, tally);
    }
    return tally;
}

balance_list ledger_balances(struct arena *arena, const struct agent_case *c)
{
    AUTO_ARENA struct arena scratch = {0};
    struct tallies tallies = {&scratch};
    EACH (posting, c->ledger) {
        struct tally *from = tally_of(&tallies, posting->from, posting->value.currency);
        struct tally *to = tally_of(&tallies, posting->to, posting->value.currency);
        struct decimal amount;
        if (!decimal_parse(posting->value.amount, &amount) ||
            !decimal_add(&from->settled, decimal_negated(amount)) ||
            !decimal_add(posting->pending ? &to->pending : &to->settled, amount))
            from->is_unknown = to->is_unknown = true;
    }
    map_free(&tallies.by_name);
    balance_list balances = {0};
    EACH (each, tallies.in_order) {
        const struct tally *tally = *each;
        struct balance *balance = list_push(arena, &balances);
        *balance = (struct balance){tally->account, money_of(arena, tally->settled, tally->currency)};
        if (tally->is_unknown)
            balance->settled.amount = S("?");
        else if (decimal_sign(tally->pending))
            balance->pending = money_of(arena, tally->pending, tally->currency);
    }
    return balances;
}
