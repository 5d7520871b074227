/* Phones, street addresses and birth dates, wherever they stand. */
#include "redact/dates.h"
#include "redact/lexicon.h"
#include "redact/scan.h"

enum { MAX_PHONE_DIGITS = 15, MAX_GROUPS = 8, MAX_STREET_WORDS = 4, MAX_CUE_WORDS = 5 };

/* Whether a number is a part of something longer: a UUID, a decimal, "ORD-2024-0001", "card_4421486". */
static bool continues_before(struct slice text, size_t start)
{
    char joiner = byte_at(text, start - 1), before = byte_at(text, start - 2);
    return joiner == '_' || (joiner == '-' && is_alnum(before)) || (joiner == '.' && is_digit(before));
}

static bool continues_after(struct slice text, size_t end)
{
    char joiner = byte_at(text, end);
    return is_alpha(joiner) || joiner == '_' || (joiner == '-' && is_alnum(byte_at(text, end + 1))) ||
           (joiner == '.' && is_digit(byte_at(text, end + 1)));
}

/* Groups of digits, joined as they are in phone numbers. */
struct dialled {
    struct span groups[MAX_GROUPS];
    size_t count, digits;
};

static size_t group_len(const struct dialled *d, size_t index)
{
    return d->groups[index].end - d->groups[index].start;
}

static size_t skip_phone_joiner(struct slice text, size_t at)
{
    at += byte_at(text, at) == ')';
    if (slice_starts_with(slice_from(text, at), S(" - ")))
        return at + 3;
    struct glyph g = glyph_at(text, at);
    if (is_any_of(byte_at(text, at), " -.") || (g.len > 1 && g.class == GLYPH_SEPARATOR))
        at += g.len;
    return at + (byte_at(text, at) == '(');
}

static struct dialled read_dialled(struct slice text, size_t at)
{
    struct dialled d = {0};
    for (size_t end; d.count < MAX_GROUPS && (end = digits_end(text, at)) > at;
         at = skip_phone_joiner(text, end)) {
        /* What follows a whole number after a space is more likely a count or a time than more of it. */
        bool is_afterthought =
            d.digits >= 10 && text.ptr[at - 1] == ' ' && end - at < 3 && group_len(&d, d.count - 1) > 2;
        if (d.digits + (end - at) > MAX_PHONE_DIGITS || is_afterthought)
            break;
        d.groups[d.count++] = (struct span){at, end};
        d.digits += end - at;
    }
    return d;
}

/* Shortens the number to a North American one if it starts with one: 415-555-0134, with or without a 1. */
static bool take_north_american(struct slice text, struct dialled *d)
{
    size_t area = group_len(d, 0) == 1 && text.ptr[d->groups[0].start] == '1';
    if (d->count < area + 3 || group_len(d, area) != 3 || group_len(d, area + 1) != 3 ||
        group_len(d, area + 2) != 4)
        return false;
    d->count = area + 3;
    d->digits = area + 10;
    return true;
}

static bool has_phone_cue(struct slice text, size_t at)
{
    for (int i = 0; i < MAX_CUE_WORDS; i++) {
        struct span before = word_before(text, at);
        struct slice word = span_text(text, before);
        if (slice_is_one_of(word,
                            "phone telephone tel mobile cell cellphone fax whatsapp sms call text reach "
                            "reached contact dial ring"))
            return true;
        if (!slice_is_one_of(word, "number no is s at on me us him her them to back my new"))
            return false;
        at = before.start;
    }
    return false;
}

static bool is_phone(const struct scan *s, struct dialled *d)
{
    struct slice text = s->text;
    size_t start = d->groups[0].start;
    size_t plus = start - 1 - (byte_at(text, start - 1) == '(');
    bool international = byte_at(text, plus) == '+' && !is_alnum(byte_at(text, plus - 1));
    if (!international && s->role != ROLE_PHONE && continues_before(text, start))
        return false;
    if (take_north_american(text, d))
        return true;
    struct written_date date;
    if (d->count > 1 && date_scan(text, start, &date))
        return false;
    bool is_decimal = d->count == 2 && text.ptr[d->groups[0].end] == '.' && group_len(d, 0) > 3;
    bool trunk = text.ptr[start] == '0' && d->count > 1 && group_len(d, 0) > 1 && d->digits >= 10 &&
                 d->digits <= 11 + 3 * (size_t)(text.ptr[start + 1] == '0');
    return s->role == ROLE_PHONE ||
           (!is_decimal && ((international && d->digits >= 8) || trunk || has_phone_cue(text, start)));
}

static bool is_already_found(const struct scan *s, size_t at)
{
    const struct finding *last = s->findings->count ? &s->findings->items[s->findings->count - 1] : NULL;
    return last && at < last->span.end;
}

void detect_phone(struct scan *s, struct span word)
{
    struct dialled d = read_dialled(s->text, word.start);
    if (d.digits < PHONE_DIGITS || is_already_found(s, word.start) || !is_phone(s, &d))
        return;
    struct span tail = {d.groups[d.count - 1].end, d.groups[d.count - 1].end};
    bool has_extension = byte_at(s->text, tail.end) == 'x' && is_digit(byte_at(s->text, tail.end + 1));
    if (s->role != ROLE_PHONE && !has_extension && continues_after(s->text, tail.end))
        return;
    for (size_t digits = 0; digits < PHONE_DIGITS;)
        digits += is_digit(s->text.ptr[--tail.start]);
    scan_learn(s, KIND_PHONE, tail);
}

static bool is_ordinal(struct slice word)
{
    return is_digit(word.ptr[0]) && slice_is_one_of(slice_from(word, digits_end(word, 0)), "st nd rd th");
}

/* Moves `word` to the one that follows it after a single space, or after an abbreviation's full stop. */
static bool step(struct slice text, struct span *word)
{
    size_t at = word->end;
    at += byte_at(text, at) == '.' && word->end - word->start <= 2 && !is_digit(text.ptr[word->start]);
    if (!is_any_of(byte_at(text, at), " -'") || !glyph_extends_word(glyph_at(text, at + 1)))
        return false;
    word->end = at;
    return next_word(text, word);
}

/* "Apt 4B" or "#12" after a street. */
static void learn_unit(struct scan *s, size_t at)
{
    struct span unit = word_after(s->text, at);
    struct span number = word_after(s->text, unit.end);
    if (byte_at(s->text, unit.start - 1) == '#' && count_digits(span_text(s->text, unit)))
        scan_learn(s, KIND_STREET, unit);
    else if (word_is(span_text(s->text, unit), WORD_UNIT) && count_digits(span_text(s->text, number)))
        scan_learn(s, KIND_STREET, (struct span){unit.start, number.end});
}

/* The postcode in ", Austin, TX 78750" or ", London SW1A 2AA", if one follows closely. */
static void learn_postcode_after(struct scan *s, size_t at)
{
    struct span word = {at, at};
    for (int i = 0; i < 7; i++) {
        word = word_after(s->text, word.end);
        struct slice text = span_text(s->text, word);
        struct span next = word_after(s->text, word.end);
        struct slice inward = span_text(s->text, next);
        if (text.len == 0 || is_lower(text.ptr[0]))
            return;
        bool is_zip = text.len >= 5 && text.len <= 6 && count_digits(text) == text.len;
        bool is_british = text.len <= 4 && is_upper(text.ptr[0]) && count_digits(text) && inward.len == 3 &&
                          is_digit(inward.ptr[0]) && is_upper(inward.ptr[1]);
        if (is_zip || is_british) {
            scan_learn(s, KIND_POSTCODE, (struct span){word.start, is_zip ? word.end : next.end});
            return;
        }
    }
}

/* Where "12 High Street" or "12 rue Victor Hugo" ends, or 0. */
static size_t street_end(struct slice text, struct span word)
{
    size_t end = 0;
    bool capitalised = true, led = false;
    for (int i = 0; i <= MAX_STREET_WORDS && step(text, &word); i++) {
        struct slice name = span_text(text, word);
        bool upper = glyph_at(name, 0).upper || is_ordinal(name);
        if (led) {
            if (!upper && !word_is(name, WORD_PARTICLE))
                break;
            end = upper ? word.end : end;
        } else if (i == 0 && word_is(name, WORD_LEADING_STREET)) {
            led = true;
        } else if (i > 0 && (word_is(name, WORD_STREET) ||
                             (capitalised && word_is(name, WORD_WEAK_STREET) && (upper || name.len == 2)))) {
            end = word.end;
        } else if (end || (!upper && is_digit(name.ptr[0])) ||
                   (name.len > 1 && word_is(name, WORD_GRAMMAR)) ||
                   slice_is_one_of(name, "a am pm hour day mile")) {
            break;
        }
        capitalised = capitalised && upper;
    }
    return end;
}

void detect_street(struct scan *s, struct span word)
{
    size_t digits = digits_end(s->text, word.start) - word.start;
    if (byte_at(s->text, word.end) != ' ' || digits > 5 || word.end - word.start > digits + 1 ||
        is_any_of(byte_at(s->text, word.start - 1), "$:_"))
        return;
    size_t end = street_end(s->text, word);
    if (end == 0)
        return;
    scan_learn(s, KIND_STREET, (struct span){word.start, end});
    learn_unit(s, end);
    learn_postcode_after(s, end);
}

/* "born on April 12, 2001", "DOB: 2001-04-12". */
void detect_birth_date(struct scan *s, struct span word)
{
    struct slice cue = span_text(s->text, word);
    if (!is_any_of(cue.ptr[0], "bBdD") || !is_any_of(byte_at(cue, 1), "oOiI") ||
        !slice_is_one_of(cue, "born dob birth birthday birthdate"))
        return;
    struct written_date written;
    for (int i = 0; i < MAX_CUE_WORDS && next_word(slice_head(s->text, word.end + 32), &word); i++) {
        if (date_scan(s->text, word.start, &written)) {
            scan_learn(s, KIND_BIRTH_DATE, written.whole);
            return;
        }
        if (!slice_is_one_of(span_text(s->text, word), "on is was of the as to s date"))
            return;
    }
}
