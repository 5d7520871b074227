#include "core/base/clock.h"

#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t clock_wall_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t clock_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

/*
 * The calendar is reckoned here, since libc takes a lock and ten times as long. Years begin in March, which
 * puts the leap day last, and day 0 is the first of March of the year 0.
 */
enum { SECONDS_PER_DAY = 86400, EPOCH_DAY = 719468, DAYS_PER_4_YEARS = 1461, DAYS_PER_400_YEARS = 146097 };

static int day_number(int year, int month, int day)
{
    int years = year - (month < 3), months = month < 3 ? month + 9 : month - 3;
    return years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 1;
}

static int days_in_month(int year, int month)
{
    static const int8_t days[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

struct date {
    unsigned year, month, day;
};

/* Counted in quarters of a day, every century is equally long, and so is every year within it. */
static struct date date_of_day(unsigned number)
{
    unsigned quarters = 4 * number + 3, in_century = quarters % DAYS_PER_400_YEARS | 3;
    unsigned years = quarters / DAYS_PER_400_YEARS * 100 + in_century / DAYS_PER_4_YEARS;
    unsigned fifths = in_century % DAYS_PER_4_YEARS / 4 * 5 + 2, months = fifths / 153;
    return (struct date){years + (months >= 10), months >= 10 ? months - 9 : months + 3,
                         fifths % 153 / 5 + 1};
}

static void put_two_digits(char *to, unsigned number)
{
    unsigned tens = number / 10;
    to[0] = (char)('0' + tens);
    to[1] = (char)('0' + number - tens * 10);
}

void time_format(struct buffer *out, int64_t time_ns)
{
    static const struct slice form = S_INIT("YYYY-MM-DDThh:mm:ss.uuuuuuZ");
    uint64_t micros = time_ns < 0 ? 0 : (uint64_t)time_ns / 1000, seconds = micros / 1000000;
    struct date date = date_of_day((unsigned)(seconds / SECONDS_PER_DAY) + EPOCH_DAY);
    unsigned second = (unsigned)(seconds % SECONDS_PER_DAY), micro = (unsigned)(micros % 1000000);
    buffer_add(out, form);
    char *text = out->ptr + out->len - form.len;
    put_two_digits(text, date.year / 100);
    put_two_digits(text + 2, date.year % 100);
    put_two_digits(text + 5, date.month);
    put_two_digits(text + 8, date.day);
    put_two_digits(text + 11, second / 3600);
    put_two_digits(text + 14, second / 60 % 60);
    put_two_digits(text + 17, second % 60);
    put_two_digits(text + 20, micro / 10000);
    put_two_digits(text + 22, micro / 100 % 100);
    put_two_digits(text + 24, micro % 100);
}

static inline bool is_among(char byte, const char *bytes)
{
    while (*bytes && *bytes != byte)
        bytes++;
    return *bytes;
}

/* Takes one of the `leads`, if any are given, and then exactly `width` digits. */
static inline bool take_field(struct slice *rest, const char *leads, size_t width, int max, int *value)
{
    size_t skip = leads ? 1 : 0;
    uint64_t number;
    if (rest->len < skip + width || (leads && !is_among(rest->ptr[0], leads)) ||
        !slice_to_u64(slice_between(*rest, skip, skip + width), &number) || number > (uint64_t)max)
        return false;
    *value = (int)number;
    *rest = slice_from(*rest, skip + width);
    return true;
}

/* Takes ".digits" as a share of `unit_ns`. */
static int64_t take_fraction(struct slice *rest, int64_t unit_ns)
{
    if (rest->len < 2 || rest->ptr[0] != '.' || !is_digit(rest->ptr[1]))
        return 0;
    int64_t sum = 0;
    for (*rest = slice_from(*rest, 1); rest->len && is_digit(rest->ptr[0]); *rest = slice_from(*rest, 1)) {
        unit_ns /= 10;
        sum += (rest->ptr[0] - '0') * unit_ns;
    }
    return sum;
}

static int take_offset_seconds(struct slice *rest)
{
    int sign = slice_starts_with(*rest, S("-")) ? -1 : 1, hours = 0, minutes = 0;
    if (slice_starts_with_nocase(*rest, S("z")))
        *rest = slice_from(*rest, 1);
    else if (take_field(rest, "+-", 2, 23, &hours) && !take_field(rest, ":", 2, 59, &minutes))
        take_field(rest, NULL, 2, 59, &minutes);
    return sign * (hours * 3600 + minutes * 60);
}

size_t time_scan(struct slice text, int64_t *time_ns)
{
    enum { FIRST_YEAR = 1678, LAST_YEAR = 2261 }; /* what fits in 64 bits of nanoseconds */
    struct slice rest = text;
    int year, month, day;
    if (!take_field(&rest, NULL, 4, LAST_YEAR, &year) || !take_field(&rest, "-", 2, 12, &month) ||
        !take_field(&rest, "-", 2, 31, &day) || year < FIRST_YEAR || month == 0)
        return 0;
    if (day == 0 || day > days_in_month(year, month))
        return 0;
    int64_t seconds = (int64_t)(day_number(year, month, day) - EPOCH_DAY) * SECONDS_PER_DAY, fraction_ns = 0;
    struct slice after = rest;
    int hour, minute, second = 0;
    if (take_field(&after, "Tt ", 2, 23, &hour) && take_field(&after, ":", 2, 59, &minute)) {
        if (take_field(&after, ":", 2, 60, &second))
            fraction_ns = take_fraction(&after, NS_PER_SECOND);
        seconds += hour * 3600 + minute * 60 + second - take_offset_seconds(&after);
        rest = after;
    }
    *time_ns = seconds * NS_PER_SECOND + fraction_ns;
    return text.len - rest.len;
}

bool duration_parse(struct slice text, int64_t *duration_ns)
{
    static const struct {
        const char *names;
        int64_t ns;
    } units[] = {
        {"ms", NS_PER_MS},           {"s sec", NS_PER_SECOND},     {"m min", 60 * NS_PER_SECOND},
        {"h", 3600 * NS_PER_SECOND}, {"d", 86400 * NS_PER_SECOND},
    };
    text = slice_trim(text);
    size_t digits = 0, number_len = text.len;
    while (digits < text.len && is_digit(text.ptr[digits]))
        digits++;
    while (number_len > digits && !is_digit(text.ptr[number_len - 1]))
        number_len--;
    struct slice unit = number_len < text.len ? slice_trim(slice_from(text, number_len)) : S("s");
    struct slice fraction = slice_between(text, digits, number_len);
    uint64_t whole;
    if (!slice_to_u64(slice_head(text, digits), &whole))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (slice_is_one_of(unit, units[i].names) && whole < (uint64_t)(INT64_MAX / 2 / units[i].ns)) {
            *duration_ns = (int64_t)whole * units[i].ns + take_fraction(&fraction, units[i].ns);
            return fraction.len == 0;
        }
    }
    return false;
}
