#include "redact/dates.h"

#include "redact/word_table.h"

#include <assert.h>

enum { FIRST_YEAR = 1880, LAST_YEAR = 2099, LAST_SHORT_YEAR = 2035 };

enum { ENGLISH, LANGUAGES = 8, MONTHS = 12 };

static const char *const months[LANGUAGES][MONTHS] = {
    {"january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
     "november", "december"},
    {"januar", "februar", "märz", "april", "mai", "juni", "juli", "august", "september", "oktober",
     "november", "dezember"},
    {"janvier", "février", "mars", "avril", "mai", "juin", "juillet", "août", "septembre", "octobre",
     "novembre", "décembre"},
    {"enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre", "octubre",
     "noviembre", "diciembre"},
    {"janeiro", "fevereiro", "março", "abril", "maio", "junho", "julho", "agosto", "setembro", "outubro",
     "novembro", "dezembro"},
    {"gennaio", "febbraio", "marzo", "aprile", "maggio", "giugno", "luglio", "agosto", "settembre", "ottobre",
     "novembre", "dicembre"},
    {"januari", "februari", "maart", "april", "mei", "juni", "juli", "augustus", "september", "oktober",
     "november", "december"},
    {"januari", "februari", "maret", "april", "mei", "juni", "juli", "agustus", "september", "oktober",
     "november", "desember"},
};

/* Every way to write a month in English: whole, by three letters, and "Sept". */
static void fill_english_months(struct word_table *table)
{
    for (unsigned i = 0; i < MONTHS; i++) {
        struct slice name = slice_of(months[ENGLISH][i]);
        *word_table_put(table, name) = i + 1;
        *word_table_put(table, slice_head(name, 3)) = i + 1;
    }
    *word_table_put(table, S("sept")) = 9;
}

unsigned month_named(struct slice word)
{
    static struct word_table english = {fill_english_months};
    return word_table_get(&english, word);
}

/* A name that two languages share is the first one's. */
static void fill_other_months(struct word_table *table)
{
    for (unsigned language = LANGUAGES - 1; language > ENGLISH; language--)
        for (unsigned i = 0; i < MONTHS; i++)
            *word_table_put(table, slice_of(months[language][i])) = language * MONTHS + i;
}

/* Other languages are known by their whole names only. */
static unsigned month_in_any_language(struct slice word, size_t *language)
{
    static struct word_table others = {fill_other_months};
    unsigned english = month_named(word), place = english ? 0 : word_table_get(&others, word);
    *language = place / MONTHS;
    return place ? place % MONTHS + 1 : english;
}

static bool is_valid(struct date d)
{
    static const unsigned days[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return d.year >= FIRST_YEAR && d.year <= LAST_YEAR && d.month >= 1 && d.month <= 12 && d.day >= 1 &&
           d.day <= days[d.month - 1];
}

struct part {
    struct span span; /* with an ordinal's ending */
    unsigned value;
    size_t digits; /* 0 for a month's name */
};

static unsigned number_in(struct slice text, struct span span)
{
    uint64_t value = 0;
    return slice_to_u64(span_text(text, span), &value) ? (unsigned)value : 0;
}

/* Only English starts a date with its month. */
static bool read_part(struct slice text, size_t at, bool first, struct part *part)
{
    *part = (struct part){.span = {at, digits_end(text, at)}};
    part->digits = part->span.end - at;
    if (part->digits == 0) {
        part->span.end = letters_end(text, at);
        struct slice word = span_text(text, part->span);
        size_t language;
        part->value = first ? month_named(word) : month_in_any_language(word, &language);
        return part->value != 0;
    }
    part->value = number_in(text, part->span);
    struct span ending = {part->span.end, letters_end(text, part->span.end)};
    if (part->digits <= 2 && ending.end - ending.start == 2 &&
        slice_is_one_of(span_text(text, ending), "st nd rd th"))
        part->span.end = ending.end;
    return part->digits <= 2 || part->digits == 4;
}

static size_t skip_joiner(struct slice text, size_t at)
{
    static const struct slice words[] = {S_INIT(" of "), S_INIT(" de "), S_INIT(" the "), S_INIT("年"),
                                         S_INIT("月"),   S_INIT("년"),   S_INIT("월")};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (slice_starts_with_nocase(slice_from(text, at), words[i]))
            at += words[i].len;
    at += is_any_of(byte_at(text, at), "-/.,");
    return at + (byte_at(text, at) == ' ');
}

static bool assemble(struct written_date *w, const struct part *year, const struct part *month,
                     const struct part *day)
{
    if (year->digits < 2 || month->digits > 2 || day->digits == 0 || day->digits > 2)
        return false;
    w->date = (struct date){year->value, month->value, day->value};
    if (year->digits == 2)
        w->date.year += year->value + 2000 <= LAST_SHORT_YEAR ? 2000 : 1900;
    w->year = year->span;
    w->month = month->span;
    w->day = day->span;
    return is_valid(w->date);
}

static bool scan_compact(struct slice text, size_t at, struct written_date *w)
{
    *w = (struct written_date){
        .whole = {at, at + 8}, .year = {at, at + 4}, .month = {at + 4, at + 6}, .day = {at + 6, at + 8}};
    w->date = (struct date){number_in(text, w->year), number_in(text, w->month), number_in(text, w->day)};
    return is_valid(w->date);
}

bool date_scan(struct slice text, size_t at, struct written_date *w)
{
    struct part a, b, c;
    if (!read_part(text, at, true, &a))
        return a.digits == 8 && scan_compact(text, at, w);
    if (!read_part(text, skip_joiner(text, a.span.end), false, &b) ||
        !read_part(text, skip_joiner(text, b.span.end), false, &c))
        return false;
    char joiner = text.ptr[a.span.end];
    bool punctuated = is_any_of(joiner, "-/.") && text.ptr[b.span.end] == joiner;
    bool numeric = a.digits && b.digits && (uint8_t)joiner < 0x80;
    bool unspaced = !b.digits && b.span.start == a.span.end && c.span.start == b.span.end; /* "14MAR85" */
    if (!punctuated && !unspaced && (numeric || (a.digits != 4 && c.digits != 4)))
        return false;
    w->whole = (struct span){at, c.span.end};
    if (a.digits == 4)
        return assemble(w, &a, &b, &c);
    return assemble(w, &c, &a, &b) || assemble(w, &c, &b, &a);
}

static void write_part(struct buffer *out, struct slice old, unsigned value, bool padded)
{
    size_t digits = count_digits(old);
    if (digits == 0) {
        size_t language;
        unsigned month = month_in_any_language(old, &language);
        assert(month); /* it was read as one */
        bool whole = old.len == strlen(months[language][month - 1]);
        add_in_case(out, slice_head(slice_of(months[language][value - 1]), whole ? SIZE_MAX : 3),
                    letter_case_of(old));
        return;
    }
    buffer_printf(out, "%0*u", padded && digits == 2 ? 2 : 1, digits == 4 ? value : value % 100);
    if (digits < old.len) {
        static const char endings[][3] = {"th", "st", "nd", "rd"};
        const char *ending = endings[value % 10 <= 3 && value / 10 != 1 ? value % 10 : 0];
        add_in_case(out, slice_of(ending), letter_case_of(slice_from(old, digits)));
    }
}

void date_rewrite(struct buffer *out, struct slice text, const struct written_date *w, struct date date)
{
    /* "April 12" gives "June 3", but "04/12" gives "06/03". */
    bool padded = is_digit(text.ptr[w->month.start]) || text.ptr[w->day.start] == '0' ||
                  byte_at(text, w->day.end) == '-';
    for (size_t at = w->whole.start; at < w->whole.end;) {
        if (at == w->year.start) {
            write_part(out, span_text(text, w->year), date.year, true);
            at = w->year.end;
        } else if (at == w->month.start) {
            write_part(out, span_text(text, w->month), date.month, true);
            at = w->month.end;
        } else if (at == w->day.start) {
            write_part(out, span_text(text, w->day), date.day, padded);
            at = w->day.end;
        } else {
            buffer_add_byte(out, text.ptr[at++]);
        }
    }
}
