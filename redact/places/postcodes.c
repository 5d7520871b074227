/* Postcodes in prose: by a form that nothing else has, after a cue or a state, or at the end of an address.
 */
#include "redact/places/places.h"
#include "redact/places/tokens.h"

enum { MAX_TOWN_WORDS = 10, MAX_CUE_WORDS = 6 };

/* How much must speak for a postcode before a form is taken for one. */
enum evidence { BY_ITSELF, IN_AN_ADDRESS, ANNOUNCED };

/* 9 is a digit, A a letter and X either; a space is optional. A form stands before those that it starts with.
 */
static const struct {
    const char *form;
    enum evidence needs;
} forms[] = {
    {"AA9X 9AA", BY_ITSELF},      {"AA9 9AA", BY_ITSELF},      {"A9X 9AA", BY_ITSELF},
    {"A9 9AA", BY_ITSELF},        {"A9A 9A9", BY_ITSELF},      {"A9X AXXX", IN_AN_ADDRESS},
    {"A9999AAA", IN_AN_ADDRESS},  {"AA-99999", IN_AN_ADDRESS}, {"AA-9999", IN_AN_ADDRESS},
    {"A-99999", IN_AN_ADDRESS},   {"A-9999", IN_AN_ADDRESS},   {"99999-9999", IN_AN_ADDRESS},
    {"99999-999", IN_AN_ADDRESS}, {"9999-999", IN_AN_ADDRESS}, {"999-9999", IN_AN_ADDRESS},
    {"99-999", IN_AN_ADDRESS},    {"99999999", ANNOUNCED},     {"9999999", ANNOUNCED},
    {"99 999", IN_AN_ADDRESS},    {"999 999", IN_AN_ADDRESS},  {"999 99", IN_AN_ADDRESS},
    {"9999 AA", IN_AN_ADDRESS},   {"9999", IN_AN_ADDRESS},     {"999", ANNOUNCED},
};

/* Where the text that fits the form ends, or 0. */
static size_t fit(struct slice text, size_t at, const char *form, bool any_case)
{
    for (; *form; form++) {
        char c = byte_at(text, at);
        bool letter = is_upper(c) || (any_case && is_lower(c));
        if (*form == '9'   ? is_digit(c)
            : *form == 'A' ? letter
            : *form == 'X' ? letter || is_digit(c)
                           : c == *form)
            at++;
        else if (*form != ' ')
            return 0;
    }
    return is_digit(byte_at(text, at)) || number_continues_after(text, at) ? 0 : at;
}

/* "M1 8GB" and "Q3 2ND" have the form too. No British code ends in one of these letters. */
static bool is_unmistakable(struct slice code)
{
    struct slice ending = slice_from(code, code.len - 2);
    return slice_contains(code, S(" ")) && !slice_is_one_of(ending, "gb tb st nd rd th") &&
           (is_digit(ending.ptr[1]) ||
            !(is_any_of(ending.ptr[0], "CIKMOV") || is_any_of(ending.ptr[1], "CIKMOV")));
}

static bool learn_postcode_at(struct scan *s, size_t at, enum evidence evidence)
{
    for (size_t i = 0; i < COUNT_OF(forms) && (evidence > BY_ITSELF || forms[i].needs == BY_ITSELF); i++) {
        bool any_case = evidence > BY_ITSELF && forms[i].needs == BY_ITSELF;
        struct span code = {at, forms[i].needs <= evidence ? fit(s->text, at, forms[i].form, any_case) : 0};
        if (code.end && (evidence > BY_ITSELF || is_unmistakable(span_text(s->text, code)))) {
            read_as(s, ROLE_POSTCODE, code);
            return true;
        }
    }
    return false;
}

/* A town may have a district's number or a word in lower case: "Praha 5", "Remy-sur-Blot". */
static bool may_be_in_town(struct token t, struct token next, bool lower_case)
{
    if (t.text.len == 2 &&
        (t.upper || (lower_case && t.gap >= GAP_COMMA && next.numeric))) /* a state, even "OR" */
        return true;
    if (t.numeric)
        return t.text.len <= 2 && next.gap >= GAP_COMMA;
    if (t.terms & (TERM_PHONE | TERM_OTHER) ||
        (t.terms & TERM_STOP && !(t.upper && t.gap == GAP_SPACE) && !next.upper))
        return false;
    return t.upper || lower_case || t.terms & TERM_PARTICLE || t.gap == GAP_JOINED || next.gap == GAP_LINE ||
           (slice_is_one_of(t.text, "in am an upon on and") && next.upper);
}

void learn_postcode_after(struct scan *s, struct span word, bool lower_case)
{
    struct token t = token_after(s->text, word);
    /* Hungarians put a full stop after the house number. */
    if (t.gap == GAP_STOP && is_any_of(byte_at(s->text, word.end + 1), "\r\n"))
        t.gap = GAP_LINE;
    for (int i = 0; i < MAX_TOWN_WORDS && t.gap <= GAP_MARK; i++) {
        struct token next = token_after(s->text, t.span);
        bool is_quantity = next.gap == GAP_SPACE && next.terms & TERM_MEASURE;
        bool stands_apart = next.gap >= GAP_COMMA || next.upper;
        if (is_quantity || (t.numeric && number_continues_before(s->text, t.span.start)) ||
            learn_postcode_at(s, t.span.start, stands_apart && i ? ANNOUNCED : IN_AN_ADDRESS) ||
            !may_be_in_town(t, next, lower_case))
            return;
        t = next;
    }
}

/* "Austin, TX 78750", "APO AE 09012", "Sydney NSW 2000", "Singapore 560123". */
static bool follows_region(struct slice text, struct token code)
{
    static const char states[] =
        "aa ae ap ak al ar az ca co ct dc de fl ga hi ia il in ks ky la ma md me mi mn mo "
        "ms mt nc nd ne nh nj nm nv ny oh ok or pa pr ri sc sd tn tx ut va vt wa wi wv wy";
    if (code.text.len < 4 || code.text.len > 6 || !is_alpha(byte_at(text, code.span.start - 2)))
        return false;
    struct token region = token_before(text, code.span);
    if (region.gap != GAP_SPACE || !region.upper)
        return false;
    if (code.text.len == 6)
        return slice_is_one_of(region.text, "singapore");
    struct token town = token_before(text, region.span);
    return letter_case_of(region.text) == CASE_UPPER && town.upper && town.gap <= GAP_COMMA &&
           !(town.terms & TERM_OTHER) &&
           slice_is_one_of(region.text, code.text.len == 5 ? states : "nsw vic qld");
}

static void learn_announced(struct scan *s, struct span cue)
{
    struct token t = token_after(s->text, cue);
    for (int i = 0; i < MAX_CUE_WORDS && t.gap < GAP_END; i++, t = token_after(s->text, t.span))
        if (learn_postcode_at(s, t.span.start, ANNOUNCED) ||
            !(t.terms & TERM_FILLER || slice_is_one_of(t.text, "for of here there area address")))
            return;
}

void detect_postcode(struct scan *s, struct span word)
{
    struct slice text = span_text(s->text, word);
    if (is_digit(text.ptr[0])) {
        if (follows_region(s->text, token_of(s->text, word)))
            learn_postcode_at(s, word.start, IN_AN_ADDRESS);
    } else if (text.len <= 4 && is_upper(text.ptr[0]) && count_digits(text)) {
        learn_postcode_at(s, word.start, BY_ITSELF);
    } else if (is_any_of(to_lower(text.ptr[0]), "zpcek") && byte_at(s->text, word.start - 1) != '.' &&
               (terms_of(text) & TERM_POSTCODE ||
                slice_starts_with_nocase(slice_from(s->text, word.start), S("post code")))) {
        learn_announced(s, word);
    }
}
