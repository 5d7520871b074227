/* The formats of strings that are checked. */
#include "sink/schema/values.h"

#include <arpa/inet.h>

enum { MAX_HOST_BYTES = 253, MAX_LABEL_BYTES = 63 };

static bool take_number(struct slice *text, size_t width, uint64_t least, uint64_t most, uint64_t *number)
{
    struct slice digits = slice_head(*text, width);
    *text = slice_from(*text, width);
    return digits.len == width && slice_to_u64(digits, number) && *number >= least && *number <= most;
}

static bool is_date(struct slice text)
{
    static const uint8_t days[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    uint64_t year, month, day;
    if (!take_number(&text, 4, 0, 9999, &year) || !slice_skip(&text, S("-")) ||
        !take_number(&text, 2, 1, 12, &month) || !slice_skip(&text, S("-")) ||
        !take_number(&text, 2, 1, days[month - 1], &day))
        return false;
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return text.len == 0 && (is_leap || month != 2 || day < 29);
}

static bool take_hour_and_minute(struct slice *text)
{
    uint64_t number;
    return take_number(text, 2, 0, 23, &number) && slice_skip(text, S(":")) &&
           take_number(text, 2, 0, 59, &number);
}

/* RFC 3339's full-time: the offset is required. */
static bool is_time(struct slice text)
{
    uint64_t second;
    if (!take_hour_and_minute(&text) || !slice_skip(&text, S(":")) || !take_number(&text, 2, 0, 60, &second))
        return false;
    if (text.len > 1 && is_digit(text.ptr[1]) && slice_skip(&text, S(".")))
        while (text.len && is_digit(text.ptr[0]))
            text = slice_from(text, 1);
    if (slice_skip(&text, S("+")) || slice_skip(&text, S("-")))
        return take_hour_and_minute(&text) && text.len == 0;
    return slice_equal_nocase(text, S("z"));
}

static bool is_date_time(struct slice text)
{
    return text.len > 10 && is_date(slice_head(text, 10)) &&
           (to_lower(text.ptr[10]) == 't' || text.ptr[10] == ' ') && is_time(slice_from(text, 11));
}

static bool is_made_of(struct slice text, const char *punctuation)
{
    for (size_t i = 0; i < text.len; i++)
        if (!is_alnum(text.ptr[i]) && (text.ptr[i] == '\0' || !strchr(punctuation, text.ptr[i])))
            return false;
    return text.len > 0;
}

static bool is_hostname(struct slice text)
{
    if (text.len == 0 || text.len > MAX_HOST_BYTES)
        return false;
    while (text.len) {
        struct slice label = slice_cut(&text, '.');
        if (!is_made_of(label, "-") || label.len > MAX_LABEL_BYTES || slice_starts_with(label, S("-")) ||
            slice_ends_with(label, S("-")))
            return false;
    }
    return true;
}

static bool is_email(struct slice text)
{
    struct slice local = slice_cut(&text, '@');
    return is_made_of(local, ".!#$%&'*+/=?^_`{|}~-") && !slice_starts_with(local, S(".")) &&
           !slice_ends_with(local, S(".")) && !slice_contains(local, S("..")) && is_hostname(text) &&
           !slice_ends_with(text, S("."));
}

static bool is_uuid(struct slice text)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    if (text.len != strlen(shape))
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (shape[i] == '-' ? text.ptr[i] != '-' : hex_value(text.ptr[i]) < 0)
            return false;
    return true;
}

static bool is_uri(struct slice text)
{
    struct slice scheme = slice_head(text, slice_find_byte(text, ':'));
    return scheme.len < text.len && is_made_of(scheme, "+-.") && is_alpha(scheme.ptr[0]) &&
           is_made_of(text, "-._~:/?#[]@!$&'()*+,;=%");
}

static bool is_address(int family, struct slice text)
{
    char terminated[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;
    if (text.len >= sizeof(terminated) || !is_made_of(text, ".:"))
        return false;
    memcpy(terminated, text.ptr, text.len);
    return inet_pton(family, terminated, &address) == 1;
}

static bool is_ipv4(struct slice text)
{
    return is_address(AF_INET, text);
}

static bool is_ipv6(struct slice text)
{
    return is_address(AF_INET6, text);
}

static const struct {
    struct slice name;
    bool (*fits)(struct slice text);
} formats[] = {
    {S_INIT("date"), is_date},   {S_INIT("time"), is_time},         {S_INIT("date-time"), is_date_time},
    {S_INIT("email"), is_email}, {S_INIT("hostname"), is_hostname}, {S_INIT("uuid"), is_uuid},
    {S_INIT("uri"), is_uri},     {S_INIT("ipv4"), is_ipv4},         {S_INIT("ipv6"), is_ipv6},
};

bool text_has_format(struct slice text, struct slice format)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (slice_equal(format, formats[i].name))
            return formats[i].fits(text);
    return true;
}
