/* National ids, passports, licences and account numbers. */
#include "redact/dates.h"
#include "redact/ids/context.h"
#include "redact/ids/ids.h"
#include "redact/ids/schemes.h"

enum { MIN_DIGITS = 3, MIN_LEN = 6, MAX_LEN = 34, MAX_GROUPS = 9, MAX_FIELD_BYTES = 48, MAX_DRAWS = 1 << 17 };

/* These name a personal number beyond doubt, so it may have any form. A scheme's own cues need its form. */
static const char cues[] =
    "passport|passports|pasaporte|passeport|reisepass|passnummer|reisepassnummer|passaporto|passaporte|"
    "paspoort|"
    "paszport|paszportu|paspor|pasport|ho chieu|护照|パスポート|หนังสือเดินทาง|พาสปอร์ต|"
    "s license|s licence|drivers license|drivers licence|driver license|driver licence|driving license|"
    "driving licence|license number|licence number|my license|my licence|license no|licence "
    "no|dl|dln|fuhrerschein|"
    "fuhrerscheinnummer|permis de conduire|de conducir|patente|rijbewijs|prawo jazdy|korkort|lesen memandu|"
    "giay phep lai xe|gplx|ใบขับขี่|"
    "national id|national identity|identity card|identity number|id card|identification number|citizen id|"
    "government id|state id|tax id|taxpayer|tax number|ssn|social security|national insurance|nhs number|"
    "mrn|medical record|medicare|codice fiscale|securite "
    "sociale|personalausweis|ausweisnummer|personalausweisnummer|steuer id|"
    "steueridentifikationsnummer|burgerservicenummer|pesel|cartao de cidadao|dni|nric|mykad|kad "
    "pengenalan|ktp|"
    "npwp|nomor induk kependudukan|philsys|umid|cccd|cmnd|can cuoc|chung minh|aadhaar|cpf|ประชาชน|身份证|"
    "iban|account number|account no|acct|bank account|checking account|savings account|kontonummer|"
    "numero de cuenta|numero de compte|rekening|rekeningnummer|nombor akaun|so tai khoan|เลขบัญชี|เลขที่บัญชี";

static void fill_first_words(struct word_table *table)
{
    mark_first_words(table, cues);
}

static bool is_announced(const struct context *context)
{
    static struct word_table first_words = {fill_first_words};
    return context_may_have(context, &first_words) && context_has(context, cues);
}

/* Groups of letters and digits that may be one number. */
struct candidate {
    char id[MAX_LEN];
    struct {
        size_t end, len; /* in the text, and of the id so far */
    } groups[MAX_GROUPS];
    size_t count;
};

static bool is_short_capitals(struct slice group)
{
    return group.len && group.len <= 2 && is_upper(group.ptr[0]) && is_upper(group.ptr[group.len - 1]);
}

static void read_candidate(struct candidate *c, struct slice text, size_t at)
{
    size_t len = 0;
    for (c->count = 0; c->count < MAX_GROUPS; at++) {
        size_t start = at;
        for (; is_alnum(byte_at(text, at)); at++) {
            if (len == MAX_LEN)
                return;
            c->id[len++] = to_lower(text.ptr[at]);
        }
        struct slice group = slice_between(text, start, at);
        if (!count_digits(group) && !is_short_capitals(group))
            return;
        c->groups[c->count].end = at;
        c->groups[c->count++].len = len;
        if (!is_any_of(byte_at(text, at), " -./"))
            return;
    }
}

static bool is_written_like(struct slice written, const char *layouts)
{
    for (struct slice rest = slice_of(layouts); rest.len;) {
        struct slice layout = slice_cut(&rest, '|');
        size_t same = 0;
        for (; same < written.len; same++) {
            char c = written.ptr[same];
            if (byte_at(layout, same) != (is_digit(c) ? '9' : is_upper(c) ? 'A' : is_lower(c) ? 'a' : c))
                break;
        }
        if (same == written.len && same == layout.len)
            return true;
    }
    return false;
}

static bool is_national_id(const struct scan *s, struct span span, struct slice id,
                           const struct context *context)
{
    for (const struct scheme *scheme = schemes; scheme < schemes + scheme_count; scheme++) {
        if (scheme->form.len != id.len || !scheme_fits(scheme, id))
            continue;
        if (context_has(context, scheme->cues) ||
            (!context->is_business && s->role != ROLE_LABEL &&
             is_written_like(span_text(s->text, span), scheme->distinctive) &&
             scheme_accepts(scheme, id.ptr)))
            return true;
    }
    return false;
}

/* Where a number of no known form ends: a space does not join a count or a word to one that is long enough.
 */
static size_t free_form_end(struct slice text, const struct candidate *c, size_t start)
{
    size_t last = 0;
    for (; last + 1 < c->count; last++) {
        size_t next_len = c->groups[last + 1].len - c->groups[last].len;
        size_t len = c->groups[last].len - (last ? c->groups[last - 1].len : 0);
        if (text.ptr[c->groups[last].end] == ' ' && c->groups[last].len >= MIN_LEN &&
            (len > MIN_LEN || next_len < 2 || !is_digit(text.ptr[c->groups[last + 1].end - 1])))
            break;
    }
    size_t end = c->groups[last].end;
    struct written_date date;
    bool is_date = last > 0 && date_scan(text, start, &date);
    bool is_amount = last == 1 && byte_at(text, end - 3) == '.';
    bool fits = c->groups[last].len >= MIN_LEN && count_digits(slice_between(text, start, end)) >= MIN_DIGITS;
    return fits && !is_date && !is_amount && !joins_next(text, end) ? end : 0;
}

/* "CVV 123", "PIN code is 1234" */
static void detect_card_code(struct scan *s, struct span word)
{
    if (word.start < strlen("cvv "))
        return;
    struct span cue = word_before(s->text, word.start);
    for (int i = 0; i < 2 && slice_is_one_of(span_text(s->text, cue), "is code number"); i++)
        cue = word_before(s->text, cue.start);
    if (slice_is_one_of(span_text(s->text, cue), "cvv cvc cvv2 cvc2 pin otp") &&
        !joins_next(s->text, word.end))
        scan_learn(s, KIND_IDENTIFIER, word);
}

void detect_identifier(struct scan *s, struct span word)
{
    struct slice first = span_text(s->text, word);
    /* Nearly every word of prose ends here. */
    if (first.len > MAX_LEN || (!count_digits(first) && !is_short_capitals(first)) ||
        joins_previous(s->text, word.start) || scan_covers(s, word.start))
        return;
    if (first.len >= 3 && first.len <= MIN_LEN && count_digits(first) == first.len)
        detect_card_code(s, word);
    if (s->text.len - word.start < MIN_LEN)
        return;
    struct candidate c;
    read_candidate(&c, s->text, word.start);
    if (c.count == 0 || c.groups[c.count - 1].len < MIN_LEN ||
        count_digits(slice_at(c.id, c.groups[c.count - 1].len)) < MIN_DIGITS)
        return;
    if (c.groups[c.count - 1].len == c.count)
        return; /* a row of single digits */
    struct context context;
    context_read(&context, s->text, (struct span){word.start, c.groups[c.count - 1].end});
    struct span span = {word.start, 0};
    for (size_t i = c.count; i-- && !span.end;) {
        struct span groups = {word.start, c.groups[i].end};
        if (!joins_next(s->text, groups.end) &&
            is_national_id(s, groups, slice_at(c.id, c.groups[i].len), &context))
            span = groups;
    }
    /* Capitals that stand apart are a cue or a state, "DL 1234567", and no part of a number of unknown form.
     */
    bool stands_apart = !count_digits(first) && byte_at(s->text, word.end) == ' ';
    if (!span.end && !stands_apart && is_announced(&context))
        span.end = free_form_end(s->text, &c, word.start);
    if (span.end)
        scan_learn(s, KIND_IDENTIFIER, span);
}

bool read_identifier(struct scan *s, struct span span)
{
    struct slice value = span_text(s->text, span);
    if (!count_digits(value) || value.len > MAX_FIELD_BYTES)
        return false;
    scan_learn(s, is_iban(value) ? KIND_IBAN : KIND_IDENTIFIER, span);
    return true;
}

/* Thousands of draws may be needed, so the dice only seed a quick generator (SplitMix64). */
static unsigned draw(uint64_t *state, unsigned sides)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return (unsigned)((z ^ z >> 31) % sides);
}

static bool same_shift(unsigned a, unsigned b, unsigned shift)
{
    return !shift || a / shift == b / shift;
}

/* Whether the birth date, if there is one, has moved to another real day of its year. */
static bool birthday_moved(const struct scheme *scheme, const char *made, const char *real)
{
    unsigned month = scheme_part(scheme, made, 'm'), real_month = scheme_part(scheme, real, 'm');
    unsigned day = scheme_part(scheme, made, 'd'), real_day = scheme_part(scheme, real, 'd');
    if (!same_shift(month, real_month, scheme->month_shift) || !same_shift(day, real_day, scheme->day_shift))
        return false;
    bool is_long_month = month < 13 && "-1-1-1-11-1-1"[month] == '1';
    bool exists = day % (scheme->day_shift ? scheme->day_shift : 100) <= 28 || is_long_month;
    return exists && (real_month ? month != real_month : !real_day || day != real_day);
}

static bool suits(uint64_t set, const char *made, const char *real)
{
    for (; set; set &= set - 1) {
        const struct scheme *scheme = &schemes[__builtin_ctzll(set)];
        if (!birthday_moved(scheme, made, real) || !scheme_accepts(scheme, made))
            return false;
    }
    return made[0] != '0' || real[0] == '0'; /* it may be a JSON number */
}

/* The character at `i`. The first digit of a month is drawn near the real one, to spare draws. */
static char draw_place(uint64_t *state, uint64_t set, struct slice real, size_t i)
{
    char c = real.ptr[i];
    bool is_tens = false, is_kept = false, is_month = false;
    for (; set; set &= set - 1) {
        struct slice form = schemes[__builtin_ctzll(set)].form;
        is_kept |= is_any_of(form.ptr[i], "ykK");
        is_month |= form.ptr[i] == 'm';
        is_tens |= form.ptr[i] == 'm' && byte_at(form, i + 1) == 'm';
    }
    if (is_kept && !is_month)
        return c;
    if (is_tens)
        return (char)((c & ~1) + (int)draw(state, 2));
    return (char)(is_digit(c) ? '0' + draw(state, 10) : 'a' + draw(state, 26));
}

static bool draw_id(char *made, struct slice real, uint64_t set, uint64_t state)
{
    for (unsigned draws = 0; draws < MAX_DRAWS; draws++) {
        for (size_t i = 0; i < real.len; i++)
            made[i] = draw_place(&state, set, real, i);
        if (suits(set, made, real.ptr))
            return true;
    }
    return false;
}

/*
 * Nine digits may be American, Dutch or Portuguese, and a surrogate must not depend on the cue that one case
 * happened to have. So it satisfies every scheme that the real number does, or as many as it can.
 */
bool make_national_id(struct buffer *out, struct dice *dice, struct slice original)
{
    AUTO_BUFFER struct buffer folded = {0};
    fold(&folded, original);
    struct slice real = buffer_slice(&folded);
    uint64_t set = 0, seed = 0;
    for (size_t i = 0; i < scheme_count && dice->attempt < PATIENCE; i++)
        if (scheme_fits(&schemes[i], real) && scheme_accepts(&schemes[i], real.ptr))
            set |= UINT64_C(1) << i;
    for (size_t i = 0; set && i < sizeof(seed); i++)
        seed = seed << 8 | roll(dice, 256);
    for (; set; set &= ~(UINT64_C(1) << (63 - __builtin_clzll(set)))) {
        if (draw_id(buffer_reserve(out, real.len), real, set, seed)) {
            out->len += real.len;
            return true;
        }
    }
    return false;
}
