#include "redact/dates.h"
#include "redact/places/places.h"
#include "redact/places/vocabulary.h"

#include <time.h>

enum {
    REDRAWN_DIGITS = 5,
    LAST_SAFE_DAY = 28,
    AMBIGUOUS_DAYS = 12,
    OLDEST_MINOR = 21, /* no fare or law asks for a higher age of the young */
    DATE_DIGITS = 8,
    SHORTEST_STREET = 8,
    DRAWS = 64,
};

static void add_other_digit(struct buffer *out, struct dice *dice, char digit, bool leading)
{
    char other;
    do
        other = (char)('0' + roll(dice, 10));
    while (other == digit || (leading && other == '0'));
    buffer_add_byte(out, other);
}

/* The digits before the last five decide whether a number is valid, and whether it is a mobile's. */
void make_phone(struct buffer *out, struct dice *dice, struct slice original)
{
    AUTO_BUFFER struct buffer digits = {0};
    fold(&digits, original);
    size_t kept = digits.len - min_size(digits.len, REDRAWN_DIGITS);
    buffer_add(out, slice_at(digits.ptr, kept));
    for (size_t i = kept; i < digits.len; i++)
        add_other_digit(out, dice, digits.ptr[i], i == 0);
    widen_if_crowded(out, dice);
}

bool phone_spreads(struct slice canonical)
{
    return canonical.len >= PHONE_DIGITS;
}

/* No character stays where it was, and in a code with letters, whose runs are short, none comes back at all.
 */
void make_postcode(struct buffer *out, struct dice *dice, struct slice original)
{
    AUTO_BUFFER struct buffer folded = {0};
    fold(&folded, original);
    struct slice old = buffer_slice(&folded);
    for (size_t i = 0; i < old.len; i++) {
        char c = 0;
        for (int draws = 0; draws < DRAWS; draws++) {
            c = (char)(!is_digit(old.ptr[i]) ? 'a' + roll(dice, 26)
                       : i                   ? '0' + roll(dice, 10)
                                             : '1' + roll(dice, 9));
            if (has_letter(old) ? slice_find_byte(old, c) == NOT_FOUND : c != old.ptr[i])
                break;
        }
        buffer_add_byte(out, c);
    }
    widen_if_crowded(out, dice);
}

static void add_street_word(struct buffer *out, struct dice *dice, struct slice word)
{
    size_t digits = digits_end(word, 0);
    bool is_ordinal = digits && slice_is_one_of(slice_from(word, digits), "st nd rd th");
    for (size_t i = 0; i < digits - is_ordinal; i++)
        add_other_digit(out, dice, word.ptr[i], i == 0);
    if (is_ordinal) {
        add_one_of(out, dice, word.ptr[digits - 1] < '7' ? "789" : "456");
        buffer_add(out, S("th"));
    } else {
        add_lookalike(out, dice, slice_from(word, digits), true);
    }
}

/* Each word has its own dice, so that "12 High St" still agrees with "12 High Street, Flat 2". */
void make_street(struct buffer *out, struct dice *dice, struct slice original)
{
    AUTO_BUFFER struct buffer seed = {0};
    size_t start = out->len;
    for (struct span span = {0}; next_word(original, &span);) {
        struct slice word = span_text(original, span);
        if (terms_of(word) & TERM_GENERIC && dice->attempt < 4) {
            fold(out, word);
            continue;
        }
        seed.len = 0;
        buffer_printf(&seed, "%u ", dice->attempt);
        fold(&seed, word);
        struct dice own = {.key = dice->key};
        key_hash(dice->key, "surrogate street", buffer_slice(&seed), own.pool);
        add_street_word(out, dice->attempt < 4 ? &own : dice, word);
    }
    /* A shorter one would not be known again where it stands, and might be taken for a name. */
    while (!count_digits(original) && out->len - start < SHORTEST_STREET)
        add_one_of(out, dice, out->len % 2 ? "aeiou" : "bdfgklmnprstvz");
    widen_if_crowded(out, dice);
}

static struct date swapped(struct date d)
{
    return (struct date){d.year, d.day, d.month};
}

/* Nobody can tell which day "04/05/1990" is, so both readings are one value, with the smaller part first. */
static struct date ordered(struct date d)
{
    return d.day < d.month ? swapped(d) : d;
}

static void add_date(struct buffer *out, struct date d)
{
    buffer_printf(out, "%04u%02u%02u", d.year, d.month, d.day);
}

/* A number by itself is the day of a date whose parts have a field each. */
void canonical_date(struct buffer *out, struct slice text)
{
    struct written_date written;
    uint64_t day;
    if (date_scan(text, 0, &written))
        add_date(out, ordered(written.date));
    else if (text.len < DATE_DIGITS && slice_to_u64(text, &day))
        buffer_printf(out, "%u", (unsigned)day);
}

bool date_spreads(struct slice canonical)
{
    return canonical.len == DATE_DIGITS;
}

/* A month, or a day that could be one, no more than `reach` from `near`. */
static unsigned month_near(struct dice *dice, unsigned near, unsigned reach)
{
    unsigned first = near > reach ? near - reach : 1, last = near + reach < 12 ? near + reach : 12;
    return first + roll(dice, last - first + 1);
}

/* A date that reads both ways gets one that does too, and is near it in both readings. */
static struct date date_near(struct dice *dice, struct date old)
{
    unsigned reach = (old.day > AMBIGUOUS_DAYS ? 1 : old.day == old.month ? 3 : 2) + dice->attempt / 8;
    struct date d = old;
    do {
        d.month = month_near(dice, old.month, reach);
        if (old.day > AMBIGUOUS_DAYS)
            d.day = AMBIGUOUS_DAYS + 1 + roll(dice, LAST_SAFE_DAY - AMBIGUOUS_DAYS);
        else
            d.day = old.day == old.month ? d.month : month_near(dice, old.day, reach);
    } while ((d.day == old.day && d.month == old.month) || (old.day != old.month && d.day <= d.month));
    return d;
}

static int age_on(const struct tm *today, struct date born)
{
    bool had_birthday = (unsigned)((today->tm_mon + 1) * 100 + today->tm_mday) >= born.month * 100 + born.day;
    return today->tm_year + 1900 - (int)born.year - !had_birthday;
}

/* An adult's surrogate never depends on the day, so that it is the same in every case. */
static bool keeps_age(const struct tm *today, struct date old, struct date new)
{
    int age = age_on(today, old);
    return age > OLDEST_MINOR || age == age_on(today, new);
}

static struct date date_of_same_age(struct dice *dice, struct date old)
{
    time_t seconds = (time_t)(dice->now_ns / 1000000000);
    struct tm today;
    struct date d = date_near(dice, old);
    if (seconds <= 0 || !gmtime_r(&seconds, &today))
        return d;
    for (int i = 0; i < DRAWS; i++, d = date_near(dice, old))
        if (keeps_age(&today, old, d) &&
            (old.day > AMBIGUOUS_DAYS || keeps_age(&today, swapped(old), swapped(d))))
            break;
    return d;
}

void make_date(struct buffer *out, struct dice *dice, struct slice original)
{
    struct written_date written;
    if (!date_scan(original, 0, &written)) {
        unsigned crowding = dice->attempt / (4 * PATIENCE);
        buffer_printf(out, "%u", 1 + roll(dice, LAST_SAFE_DAY) + LAST_SAFE_DAY * crowding);
        return;
    }
    struct date old = ordered(written.date);
    if (dice->attempt >= 4 * PATIENCE) /* the year is used up: take any day of any other */
        old = (struct date){1900 + roll(dice, 200), 1 + roll(dice, 12), LAST_SAFE_DAY + 1};
    add_date(out, date_of_same_age(dice, old));
}

void spell_date(struct buffer *out, struct slice surrogate, struct slice original)
{
    struct written_date old, new;
    if (!date_scan(original, 0, &old) || !date_scan(surrogate, 0, &new)) {
        buffer_printf(out, "%s%.*s", original.ptr[0] == '0' && surrogate.len == 1 ? "0" : "", FMT(surrogate));
        return;
    }
    bool reversed = old.date.day < old.date.month && new.date.day <= AMBIGUOUS_DAYS;
    date_rewrite(out, original, &old, reversed ? swapped(new.date) : new.date);
}
