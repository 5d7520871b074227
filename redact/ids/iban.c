/* International bank account numbers (ISO 13616). */
#include "redact/ids/context.h"
#include "redact/ids/ids.h"

enum { HEAD_LEN = 4, KEPT_LEN = 8, MIN_LEN = 15, MAX_LEN = 34 };

/* Each country of the registry, then those that use the format outside it, with its length. */
static const char countries[] =
    "ad24ae23al28at20az28ba20be16bg22bh22bi27br29by28ch21cr22cy28cz24de22dj27dk18do28ee20eg29es24fi18fk18fo18"
    "fr27gb22ge22gi23gl18gr27gt28hn28hr21hu28ie22il23iq23is26it27jo30kw30kz20lb28lc32li21lt20lu20lv21ly25mc27"
    "md24me22mk19mn20mr27mt31mu30ni28nl18no15om23pk24pl28ps29pt25qa29ro24rs22ru33sa24sc31sd18se24si19sk24sm27"
    "so23st25sv28tl23tn24tr26ua29va22vg24xk20ye30"
    "ao25bf28bj28cf27cg27ci28cm27cv25dz26ga27gq27gw25ir26km27ma28mg27ml28mz25ne28sn28td27tg28";

/* The length of the IBAN that `text` starts like, or 0. */
static size_t length_for(struct slice text)
{
    if (text.len < MIN_LEN || !is_alpha(text.ptr[1]) || !is_digit(text.ptr[2]) || !is_digit(text.ptr[3]))
        return 0;
    for (const char *row = countries; *row; row += 4)
        if (row[0] == to_lower(text.ptr[0]) && row[1] == to_lower(text.ptr[1]))
            return (size_t)(row[2] - '0') * 10 + (size_t)(row[3] - '0');
    return 0;
}

static unsigned remainder_of(const char *iban, size_t len)
{
    unsigned rest = 0;
    for (size_t i = 0; i < len; i++) {
        char c = iban[(i + HEAD_LEN) % len];
        rest = (is_digit(c) ? rest * 10 + (unsigned)(c - '0') : rest * 100 + (unsigned)(c - 'a') + 10) % 97;
    }
    return rest;
}

/* Where the country's number of characters ends, or 0 if that is not at the end of a word. */
static size_t read_iban(struct slice text, bool *checks)
{
    char iban[MAX_LEN];
    size_t len = length_for(text), at = 0;
    if (len < MIN_LEN)
        return 0;
    for (size_t i = 0; i < len; i++, at++) {
        struct glyph g = glyph_at(text, at);
        if (is_any_of(byte_at(text, at), " -.") || (g.len > 1 && g.class == GLYPH_SEPARATOR))
            at += g.len;
        if (!is_alnum(byte_at(text, at)))
            return 0;
        iban[i] = to_lower(text.ptr[at]);
    }
    *checks = remainder_of(iban, len) == 1;
    bool is_prose = count_digits(slice_at(iban, len)) * 3 < len;
    return is_prose || is_alnum(byte_at(text, at)) ? 0 : at;
}

bool is_iban(struct slice text)
{
    bool checks = false;
    return read_iban(text, &checks) == text.len && checks;
}

void detect_iban(struct scan *s, struct span word)
{
    bool checks = false;
    struct span iban = {word.start, word.start + read_iban(slice_from(s->text, word.start), &checks)};
    if (iban.end == iban.start)
        return;
    struct context context;
    context_read(&context, s->text, iban);
    /* One hexadecimal id in 97 of those that start like "de12" passes the check. */
    bool is_in_id = joins_previous(s->text, iban.start) && is_lower(s->text.ptr[iban.start]);
    if ((checks && !is_in_id) || context_has(&context, "iban|account"))
        scan_learn(s, KIND_IBAN, iban);
}

static unsigned weighted(const char *digits, const char *weights)
{
    unsigned sum = 0;
    for (size_t i = 0; weights[i]; i++)
        sum += (unsigned)((digits[i] - '0') * hex_value(weights[i]));
    return sum;
}

static char spanish_check(const char *digits, const char *weights)
{
    unsigned rest = weighted(digits, weights) % 11;
    return (char)('0' + (rest < 2 ? rest : 11 - rest));
}

static void write_two_digits(char *at, unsigned number)
{
    at[0] = (char)('0' + number / 10);
    at[1] = (char)('0' + number % 10);
}

/* Some countries' account numbers have check digits of their own. False if none fits this draw. */
static bool add_national_check(char *iban, size_t len)
{
    struct slice country = slice_at(iban, 2);
    char *account = iban + HEAD_LEN;
    uint64_t number;
    if (count_digits(slice_at(account, len - HEAD_LEN)) != len - HEAD_LEN)
        return true;
    if (slice_equal(country, S("be")) && slice_to_u64(slice_at(account, 10), &number)) {
        write_two_digits(account + 10, (unsigned)((number + 96) % 97 + 1));
    } else if (slice_equal(country, S("es"))) {
        account[8] = spanish_check(account, "485a9736");
        account[9] = spanish_check(account + 10, "12485a9736");
    } else if (slice_equal(country, S("no"))) {
        account[10] = (char)('0' + weighted(account, "6789456789") % 11);
        return is_digit(account[10]);
    }
    return true;
}

/* The country and the start of the bank's code stay. */
void make_iban(struct buffer *out, struct dice *dice, struct slice original)
{
    size_t start = out->len;
    fold(out, original);
    char *iban = out->ptr + start;
    size_t len = out->len - start;
    do {
        for (size_t i = KEPT_LEN; i < len; i++)
            iban[i] = (char)(is_alpha(iban[i]) ? 'a' + roll(dice, 26) : '0' + roll(dice, 10));
    } while (!add_national_check(iban, len));
    write_two_digits(iban + 2, 0);
    write_two_digits(iban + 2, 98 - remainder_of(iban, len));
}
