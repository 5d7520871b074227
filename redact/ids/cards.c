/* Payment cards and their expiry dates. */
#include "redact/ids/context.h"
#include "redact/ids/ids.h"

enum { MIN_DIGITS = 12, MAX_DIGITS = 19, NETWORK_DIGITS = 4 };

/* Luhn alone passes one number in ten, so the network's prefix must fit the length too. */
static const struct network {
    unsigned first, last; /* prefixes of NETWORK_DIGITS */
    size_t shortest, longest;
    size_t usual; /* at other lengths a number is as likely a database's id */
} networks[] = {
    {4000, 4999, 13, 13},     {4000, 4999, 16, 19, 16}, /* Visa */
    {5100, 5599, 16, 16, 16}, {2221, 2720, 16, 16, 16}, /* Mastercard */
    {3400, 3499, 15, 15, 15}, {3700, 3799, 15, 15, 15}, /* American Express */
    {3000, 3059, 14, 19},     {3095, 3095, 14, 19},     /* Diners Club */
    {3600, 3699, 14, 19},     {3800, 3999, 14, 19},     /* Diners Club */
    {3500, 3599, 16, 19, 16}, {2131, 2131, 15, 15},     /* JCB */
    {1800, 1800, 15, 15},                               /* JCB */
    {5000, 5099, 12, 19, 16}, {5600, 5899, 12, 19, 16}, /* Maestro, Verve, Elo, Dankort */
    {6000, 6999, 12, 19, 16}, {604, 604, 12, 19},       /* Discover, UnionPay, RuPay, Maestro */
    {2200, 2205, 16, 19, 16}, {8100, 8299, 16, 19},     /* Mir, UnionPay, RuPay */
    {9704, 9704, 16, 19, 16}, {9792, 9792, 16, 16, 16}, /* Napas, Troy */
    {8600, 8600, 16, 16, 16}, {9860, 9860, 16, 16, 16}, /* Uzcard, Humo */
};

static const char cues[] =
    "card|cc|visa|mastercard|amex|maestro|tarjeta|carte|kreditkarte|kartennummer|carta|"
    "cartao|kartu|kad|卡号|カード|บัตรเครดิต";

bool passes_luhn(struct slice digits)
{
    unsigned sum = 0;
    for (size_t i = 0; i < digits.len; i++) {
        unsigned digit = (unsigned)(digits.ptr[digits.len - 1 - i] - '0') << (i % 2);
        sum += digit / 10 + digit % 10;
    }
    return sum % 10 == 0;
}

static const struct network *network_of(struct slice digits)
{
    uint64_t prefix;
    if (!slice_to_u64(slice_head(digits, NETWORK_DIGITS), &prefix))
        return NULL;
    for (const struct network *n = networks; n < networks + COUNT_OF(networks); n++)
        if (prefix >= n->first && prefix <= n->last && digits.len >= n->shortest && digits.len <= n->longest)
            return n;
    return NULL;
}

/* The length of what joins two groups: a space of any width, a dash, a full stop, or " - ". */
static size_t joiner_len(struct slice text, size_t at)
{
    static const struct slice joiners[] = {
        S_INIT(" - "),    S_INIT("  "),     S_INIT(" "),      S_INIT("-"),      S_INIT("."),
        S_INIT("\u00a0"), S_INIT("\u2009"), S_INIT("\u202f"), S_INIT("\u2011"), S_INIT("\u2013")};
    for (size_t i = 0; i < COUNT_OF(joiners); i++)
        if (slice_starts_with(slice_from(text, at), joiners[i]))
            return joiners[i].len;
    return 0;
}

enum evidence { NO_CARD, CUED, CHECKED, USUAL };

static enum evidence evidence_for(struct slice text, struct span span, struct slice digits,
                                  size_t first_group)
{
    const struct network *network = passes_luhn(digits) ? network_of(digits) : NULL;
    if (network && network->usual == digits.len && first_group >= NETWORK_DIGITS)
        return USUAL;
    bool in_prose = byte_at(text, span.start - 1) == ' ' || byte_at(text, span.end) == ' ' ||
                    byte_at(text, span.start - 1) == '\n';
    if (byte_at(text, span.start - 1) == '+' || (!in_prose && span.start == 0 && !network))
        return NO_CARD;
    if (!network && first_group < NETWORK_DIGITS)
        return NO_CARD; /* a row of small numbers */
    struct context context;
    context_read(&context, text, span);
    if (network && !context.is_business &&
        (first_group == NETWORK_DIGITS || (first_group == digits.len && in_prose)))
        return CHECKED;
    /* A mistyped number is as personal as the right one. */
    return !context_has(&context, cues) ? NO_CARD : network ? CHECKED : CUED;
}

void detect_card(struct scan *s, struct span word)
{
    if (joins_previous(s->text, word.start))
        return;
    char digits[MAX_DIGITS];
    size_t count = 0, first_group = digits_end(s->text, word.start) - word.start, best_end = 0;
    enum evidence best = NO_CARD;
    for (size_t at = word.start, end; (end = digits_end(s->text, at)) > at && count + end - at <= MAX_DIGITS;
         at = end + joiner_len(s->text, end)) {
        memcpy(digits + count, s->text.ptr + at, end - at);
        count += end - at;
        if (count < MIN_DIGITS || joins_next(s->text, end))
            continue;
        enum evidence evidence =
            evidence_for(s->text, (struct span){word.start, end}, slice_at(digits, count), first_group);
        /* A short group after a whole number is its expiry date or its code, unless a check says otherwise.
         */
        if (evidence > best || (evidence && evidence == best && end - at >= NETWORK_DIGITS)) {
            best = evidence;
            best_end = end;
        }
    }
    if (best && !scan_covers(s, word.start))
        scan_learn(s, KIND_CARD, (struct span){word.start, best_end});
}

bool read_card(struct scan *s, struct span span)
{
    struct slice value = span_text(s->text, span);
    size_t digits = count_digits(value);
    if (digits < MIN_DIGITS || digits > MAX_DIGITS || has_letter(value))
        return false;
    scan_learn(s, KIND_CARD, span);
    return true;
}

void make_card(struct buffer *out, struct dice *dice, struct slice original)
{
    size_t start = out->len;
    fold(out, original);
    for (size_t i = start + NETWORK_DIGITS; i < out->len; i++)
        out->ptr[i] = (char)('0' + roll(dice, 10));
    char *check = &out->ptr[out->len - 1];
    for (*check = '0'; !passes_luhn(slice_from(buffer_slice(out), start));)
        ++*check;
}

/* The month in "8", "08/27", "0827" or "2027-08"; empty if there is none. */
static struct span expiry_month(struct slice value)
{
    struct span month = {0, digits_end(value, 0)};
    if (month.end == 4 && value.len > 4)
        month = (struct span){5, digits_end(value, 5)};
    else if (month.end == 4 || month.end == 6)
        month.end = 2;
    uint64_t number;
    bool fits = value.len <= strlen("08 / 2027") && !has_letter(value) && month.end - month.start <= 2 &&
                slice_to_u64(slice_between(value, month.start, month.end), &number) && number >= 1 &&
                number <= 12;
    return fits ? month : (struct span){0};
}

bool read_card_expiry(struct scan *s, struct span span)
{
    if (!expiry_month(span_text(s->text, span)).end)
        return false;
    scan_learn(s, KIND_CARD_EXPIRY, span);
    return true;
}

/* As written, since a surrogate's month may be shorter and could not be poured into it. */
void canonical_card_expiry(struct buffer *out, struct slice text)
{
    buffer_add(out, text);
}

/* The year stays, so that a card that is long expired or long valid still is. */
void make_card_expiry(struct buffer *out, struct dice *dice, struct slice original)
{
    struct span month = expiry_month(original);
    bool padded = original.ptr[month.start] == '0';
    bool late = !padded && month.end - month.start == 2 && dice->attempt < PATIENCE / 2;
    buffer_add(out, slice_head(original, month.start));
    buffer_printf(out, "%0*u", padded ? 2 : 1, late ? 10 + roll(dice, 3) : 1 + roll(dice, 9));
    buffer_add(out, slice_from(original, month.end));
    widen_if_crowded(out, dice);
}
