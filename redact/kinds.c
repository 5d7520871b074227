#include "redact/kinds.h"

#include "redact/ids/ids.h"
#include "redact/lexicon.h"
#include "redact/names/prose.h"
#include "redact/places/places.h"

unsigned roll(struct dice *dice, unsigned sides)
{
    if (dice->used == sizeof(dice->pool)) {
        key_hash(dice->key, "surrogate dice", slice_at(dice->pool, sizeof(dice->pool)), dice->pool);
        dice->used = 0;
    }
    return dice->pool[dice->used++] % sides;
}

void add_one_of(struct buffer *out, struct dice *dice, const char *choices)
{
    buffer_add_byte(out, choices[roll(dice, (unsigned)strlen(choices))]);
}

/* Three open syllables, and a last letter that few names or words end in: "dovukez". */
static void make_word(struct buffer *out, struct dice *dice, struct slice original UNUSED)
{
    for (unsigned i = 0; i < 3 + dice->attempt / PATIENCE; i++) {
        add_one_of(out, dice, "bdfgjklmnprstvz");
        add_one_of(out, dice, i == 1 ? "uo" : "aeiou");
    }
    add_one_of(out, dice, "bfjpvxz");
}

static void make_name(struct buffer *out, struct dice *dice, struct slice original)
{
    if (!make_name_in_script(out, dice, original))
        make_word(out, dice, original);
}

static void make_domain(struct buffer *out, struct dice *dice, struct slice original)
{
    make_word(out, dice, original);
    buffer_add(out, S(".example")); /* reserved by RFC 2606 */
}

static bool is_hexadecimal(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (is_alpha(text.ptr[i]) && hex_value(text.ptr[i]) < 0)
            return false;
    return count_digits(text) > 0 && text.len >= 16;
}

/* A digit for each digit and a letter for each letter. A leading zero would spoil a JSON number. */
void add_lookalike(struct buffer *out, struct dice *dice, struct slice text, bool pronounceable)
{
    const char *letters = is_hexadecimal(text) ? "abcdef" : "abcdefghijklmnopqrstuvwxyz";
    size_t count = 0;
    for (size_t at = 0; at < text.len;) {
        struct glyph g = glyph_at(text, at);
        at += g.len;
        if (g.class == GLYPH_DIGIT)
            add_one_of(out, dice, count++ ? "0123456789" : "123456789");
        else if (g.class == GLYPH_LETTER || g.class == GLYPH_UNSPACED)
            add_one_of(out, dice, !pronounceable ? letters : count++ % 2 ? "aeiou" : "bdfgklmnprstvz");
    }
}

void widen_if_crowded(struct buffer *out, struct dice *dice)
{
    for (unsigned i = 0; i < dice->attempt / PATIENCE; i++)
        add_one_of(out, dice, "0123456789");
}

static void make_lookalike(struct buffer *out, struct dice *dice, struct slice original)
{
    add_lookalike(out, dice, original, false);
    widen_if_crowded(out, dice);
}

static void make_identifier(struct buffer *out, struct dice *dice, struct slice original)
{
    if (!make_national_id(out, dice, original))
        make_lookalike(out, dice, original);
}

static void spell_verbatim(struct buffer *out, struct slice surrogate, struct slice original UNUSED)
{
    buffer_add(out, surrogate);
}

static void spell_word(struct buffer *out, struct slice surrogate, struct slice original)
{
    add_in_case(out, surrogate, letter_case_of(original));
}

/* Pours the surrogate into the original's mould: its separators and capitals stay where they are. */
static void spell_whole(struct buffer *out, struct slice surrogate, struct slice original)
{
    size_t poured = 0;
    for (size_t at = 0; at < original.len;) {
        struct glyph g = glyph_at(original, at);
        if (g.class == GLYPH_SEPARATOR)
            buffer_add(out, slice_at(original.ptr + at, g.len));
        else if (g.class != GLYPH_ACCENT && poured < surrogate.len)
            add_in_case(out, slice_at(surrogate.ptr + poured++, 1), g.upper ? CASE_UPPER : CASE_LOWER);
        at += g.len;
    }
    buffer_add(out, slice_from(surrogate, poured));
}

static void lower_case(struct buffer *out, struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        buffer_add_byte(out, to_lower(text.ptr[i]));
}

static bool always(struct slice canonical UNUSED)
{
    return true;
}

/* Four digits could as well be a year or a price. */
static bool postcode_spreads(struct slice canonical)
{
    return canonical.len >= 5;
}

static bool street_spreads(struct slice canonical)
{
    return has_letter(canonical) && canonical.len >= (count_digits(canonical) ? 5 : 8);
}

static bool code_spreads(struct slice canonical)
{
    return canonical.len >= 6 && !word_is(canonical, WORD_COMMON);
}

/* Many cookies only hold a preference: "light", "en-GB", "accepted". */
static bool cookie_spreads(struct slice canonical)
{
    return canonical.len >= (count_digits(canonical) ? 6 : 14);
}

const struct family_def families[FAMILY_COUNT] = {
    [FAMILY_WORD] = {"surrogate word", fold_bare, spell_word},
    [FAMILY_WHOLE] = {"surrogate value", fold, spell_whole},
    [FAMILY_DATE] = {"surrogate date", canonical_date, spell_date},
    [FAMILY_DOMAIN] = {"surrogate domain", lower_case, spell_word},
    [FAMILY_EXPIRY] = {"surrogate expiry", canonical_card_expiry, spell_verbatim},
    [FAMILY_IP] = {"surrogate address", canonical_ip_address, spell_verbatim},
    [FAMILY_BLOCK] = {"surrogate block", fold, spell_verbatim},
};

// clang-format off
#define KIND(name, family, make, spreads, plural) \
    {name, family, make, spreads, {"redacted_" name, plural " replaced"}}
// clang-format on

const struct kind_def kinds[KIND_COUNT] = {
    [KIND_NAME] = KIND("name", FAMILY_WORD, make_name, always, "words of names"),
    [KIND_MAILBOX] = KIND("mailbox", FAMILY_WORD, make_word, NULL, "other words of email addresses"),
    [KIND_DOMAIN] = KIND("email_domain", FAMILY_DOMAIN, make_domain, NULL, "domains of email addresses"),
    [KIND_PHONE] = KIND("phone", FAMILY_WHOLE, make_phone, phone_spreads, "phone numbers"),
    [KIND_CARD] = KIND("card", FAMILY_WHOLE, make_card, always, "card numbers"),
    [KIND_STREET] = KIND("street", FAMILY_WHOLE, make_street, street_spreads, "street addresses"),
    [KIND_POSTCODE] = KIND("postcode", FAMILY_WHOLE, make_postcode, postcode_spreads, "postcodes"),
    [KIND_BIRTH_DATE] = KIND("birth_date", FAMILY_DATE, make_date, date_spreads, "birth dates"),
    [KIND_IDENTIFIER] = KIND("identifier", FAMILY_WHOLE, make_identifier, code_spreads, "personal numbers"),
    [KIND_CREDENTIAL] = KIND("credential", FAMILY_WHOLE, make_lookalike, code_spreads, "credentials"),
    [KIND_COOKIE] = KIND("cookie", FAMILY_WHOLE, make_lookalike, cookie_spreads, "cookies"),
    [KIND_CARD_EXPIRY] = KIND("card_expiry", FAMILY_EXPIRY, make_card_expiry, NULL, "expiry dates of cards"),
    [KIND_IBAN] = KIND("iban", FAMILY_WHOLE, make_iban, always, "IBANs"),
    [KIND_IP_ADDRESS] = KIND("ip_address", FAMILY_IP, make_ip_address, NULL, "IP addresses"),
    [KIND_PRIVATE_KEY] = KIND("private_key", FAMILY_BLOCK, make_private_key, NULL, "private keys"),
};
