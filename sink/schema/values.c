#include "sink/schema/values.h"

#include <inttypes.h>

enum { MAX_FACTOR_DIGITS = 37, FACTOR_BITS = 128 };

#define MAX_EXPONENT (INT64_C(1) << 50)

/* sign * 0.DIGITS * 10^exponent */
struct numeral {
    int sign;
    struct slice digits; /* from the first to the last that is not 0; the point may be among them */
    int64_t count, exponent;
};

static int64_t exponent_of(struct slice text)
{
    bool negative = slice_skip(&text, S("-"));
    slice_skip(&text, S("+"));
    int64_t exponent = 0;
    for (size_t i = 0; i < text.len && exponent < MAX_EXPONENT; i++)
        exponent = exponent * 10 + (text.ptr[i] - '0');
    return negative ? -exponent : exponent;
}

static struct numeral numeral_of(struct slice text)
{
    int sign = slice_skip(&text, S("-")) ? -1 : 1;
    struct slice mantissa = slice_head(text, slice_find_nocase(text, S("e")));
    size_t point = min_size(slice_find_byte(mantissa, '.'), mantissa.len), start = 0, end = mantissa.len;
    while (start < end && (start == point || mantissa.ptr[start] == '0'))
        start++;
    while (start < end && (end - 1 == point || mantissa.ptr[end - 1] == '0'))
        end--;
    if (start == end)
        return (struct numeral){0};
    return (struct numeral){
        .sign = sign,
        .digits = slice_between(mantissa, start, end),
        .count = (int64_t)(end - start) - (start < point && point < end),
        .exponent = exponent_of(slice_from(text, mantissa.len + 1)) + (int64_t)point - (int64_t)start +
                    (start > point),
    };
}

/* 0 once there are no more. */
static unsigned take_digit(struct slice *digits)
{
    slice_skip(digits, S("."));
    unsigned digit = digits->len ? (unsigned)(digits->ptr[0] - '0') : 0;
    *digits = slice_from(*digits, 1);
    return digit;
}

int numeral_compare(struct slice a, struct slice b)
{
    struct numeral x = numeral_of(a), y = numeral_of(b);
    if (x.sign != y.sign)
        return x.sign < y.sign ? -1 : 1;
    if (x.exponent != y.exponent)
        return x.exponent < y.exponent ? -x.sign : x.sign;
    while (x.digits.len || y.digits.len) {
        unsigned of_x = take_digit(&x.digits), of_y = take_digit(&y.digits);
        if (of_x != of_y)
            return of_x < of_y ? -x.sign : x.sign;
    }
    return 0;
}

bool numeral_is_whole(struct slice number)
{
    struct numeral n = numeral_of(number);
    return n.count <= n.exponent;
}

bool numeral_is_multiple(struct slice number, struct slice factor)
{
    struct numeral n = numeral_of(number), f = numeral_of(factor);
    if (n.sign == 0 || f.sign == 0 || f.count > MAX_FACTOR_DIGITS)
        return true;
    int64_t zeros = (n.exponent - n.count) - (f.exponent - f.count);
    if (zeros < 0)
        return false;
    __uint128_t divisor = 0, rest = 0;
    while (f.digits.len)
        divisor = divisor * 10 + take_digit(&f.digits);
    /* Further zeros cannot help: the divisor has fewer factors of 2 or 5 than it has bits. */
    for (int64_t left = n.count + (zeros < FACTOR_BITS ? zeros : FACTOR_BITS); divisor && left > 0; left--)
        rest = (rest * 10 + take_digit(&n.digits)) % divisor;
    return rest == 0;
}

static int by_bytes(const void *a, const void *b)
{
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

static void write_counted(struct buffer *out, struct slice text)
{
    buffer_printf(out, "\"%zu:", text.len);
    buffer_add(out, text);
}

static void write_sorted_members(struct buffer *out, const struct json *object)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer one = {0};
    struct slice *members = arena_array(&scratch, struct slice, object->count + 1);
    size_t count = 0;
    EACH_JSON (member, object) {
        one.len = 0;
        write_counted(&one, json_key(&scratch, member));
        value_write_canonical(&one, member);
        members[count++] = arena_copy(&scratch, buffer_slice(&one));
    }
    qsort(members, count, sizeof(*members), by_bytes);
    for (size_t i = 0; i < count; i++)
        buffer_add(out, members[i]);
}

void value_write_canonical(struct buffer *out, const struct json *value)
{
    AUTO_ARENA struct arena scratch = {0};
    buffer_add_byte(out, (char)('a' + value->type));
    if (value->type == JSON_NUMBER) {
        struct numeral n = numeral_of(value->raw);
        buffer_printf(out, "%d %" PRId64 " ", n.sign, n.exponent);
        while (n.digits.len)
            buffer_add_byte(out, (char)('0' + take_digit(&n.digits)));
    } else if (value->type == JSON_STRING) {
        write_counted(out, json_text(&scratch, value));
    } else if (value->type == JSON_OBJECT) {
        write_sorted_members(out, value);
    } else {
        EACH_JSON (element, value)
            value_write_canonical(out, element);
    }
    buffer_add_byte(out, ';');
}

bool values_equal(const struct json *a, const struct json *b)
{
    AUTO_ARENA struct arena scratch = {0};
    if (a->type != b->type || a->count != b->count)
        return false;
    if (a->type == JSON_NUMBER)
        return numeral_compare(a->raw, b->raw) == 0;
    if (a->type == JSON_STRING)
        return slice_equal(json_text(&scratch, a), json_text(&scratch, b));
    AUTO_BUFFER struct buffer x = {0}, y = {0};
    value_write_canonical(&x, a);
    value_write_canonical(&y, b);
    return slice_equal(buffer_slice(&x), buffer_slice(&y));
}
