#include "core/base/decimal.h"

#include <inttypes.h>
#include <stdio.h>

#define ONE INT64_C(1000000000000000000)

enum { MAX_EXPONENT = 1000 * 1000 };

static struct slice take_digits(struct slice *text)
{
    size_t len = 0;
    while (len < text->len && is_digit(text->ptr[len]))
        len++;
    struct slice digits = slice_head(*text, len);
    *text = slice_from(*text, len);
    return digits;
}

static bool take_minus(struct slice *text)
{
    return !slice_skip(text, S("+")) && slice_skip(text, S("-"));
}

static bool read_exponent(struct slice text, int64_t *exponent)
{
    if (!slice_skip(&text, S("e")) && !slice_skip(&text, S("E")))
        return text.len == 0;
    bool is_negative = take_minus(&text);
    uint64_t size;
    if (!slice_to_u64(text, &size) || size > MAX_EXPONENT)
        return false;
    *exponent = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* `power` is that of ten which the first digit counts. */
static bool add_digits(struct decimal *number, struct slice digits, int64_t power)
{
    for (size_t i = 0; i < digits.len; i++, power--) {
        struct decimal digit = {digits.ptr[i] - '0'};
        if (digit.units == 0)
            continue;
        if (power >= DECIMAL_DIGITS || power < -DECIMAL_DIGITS)
            return false;
        for (int64_t place = -DECIMAL_DIGITS; place < power; place++)
            digit.units *= 10;
        number->units += digit.units;
    }
    return true;
}

bool decimal_parse_scaled(struct slice text, int places, struct decimal *number)
{
    bool is_negative = take_minus(&text);
    struct slice whole = take_digits(&text);
    bool has_point = slice_skip(&text, S("."));
    struct slice fraction = take_digits(&text);
    int64_t exponent = 0;
    struct decimal size = {0};
    if (whole.len == 0 || (has_point && fraction.len == 0) || !read_exponent(text, &exponent) ||
        !add_digits(&size, whole, (int64_t)whole.len - 1 + exponent - places) ||
        !add_digits(&size, fraction, exponent - places - 1))
        return false;
    *number = is_negative ? decimal_negated(size) : size;
    return true;
}

bool decimal_parse(struct slice text, struct decimal *number)
{
    return decimal_parse_scaled(text, 0, number);
}

int decimal_places(struct decimal number)
{
    int places = DECIMAL_DIGITS;
    for (int64_t fraction = (int64_t)(number.units % ONE); places > 0 && fraction % 10 == 0; fraction /= 10)
        places--;
    return places;
}

struct slice decimal_text(struct arena *arena, struct decimal number, int places)
{
    struct decimal size = number.units < 0 ? decimal_negated(number) : number;
    char fraction[32];
    snprintf(fraction, sizeof(fraction), ".%0*" PRId64, DECIMAL_DIGITS, (int64_t)(size.units % ONE));
    int needed = decimal_places(size), shown = needed > places ? needed : places;
    return arena_printf(arena, "%s%" PRId64 "%.*s", number.units < 0 ? "-" : "", (int64_t)(size.units / ONE),
                        shown ? shown + 1 : 0, fraction);
}

bool decimal_add(struct decimal *sum, struct decimal more)
{
    struct decimal result = {sum->units + more.units};
    if (result.units / ONE >= ONE || result.units / ONE <= -ONE)
        return false;
    *sum = result;
    return true;
}
