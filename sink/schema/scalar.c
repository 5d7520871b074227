#include "sink/schema/scalar.h"

#include "core/base/utf8.h"
#include "sink/schema/spell.h"

#include <float.h>
#include <stdio.h>

enum { MAX_STRING_CHARS = 64 * 1024, MAX_SPELLINGS = 48 };

/* In a template "#" is a digit that is not 0, "%" a hexadecimal digit, and "*" a letter or digit. */
struct sample {
    const char *names, *template;
};

#define DATE "2024-01-1#"
#define DATE_TIME DATE "T10:2#:00Z"
#define UUID "%%%%%%%%-%%%%-4%%%-8%%%-%%%%%%%%%%%%"
#define URL "https://example.test/********"
#define EMAIL "user-******@example.test"

/* Addresses and telephone numbers are from the ranges that are set aside for documentation and fiction. */
static const struct sample by_format[] = {
    {"date-time datetime iso-date-time", DATE_TIME},
    {"date", DATE},
    {"time iso-time", "10:2#:00Z"},
    {"duration", "PT#H"},
    {"uuid guid", UUID},
    {"uri url iri uri-reference iri-reference uri-template", URL},
    {"email idn-email", EMAIL},
    {"hostname idn-hostname", "host-####.example.test"},
    {"ipv4", "192.0.2.##"},
    {"ipv6", "2001:db8::%%%%"},
    {"byte base64", "c2FtcGxl****"},
    {"json-pointer", "/items/#"},
    {"relative-json-pointer", "0/items/#"},
    {"decimal double float", "##.#0"},
    {"int32 int64 uint32 uint64 integer", "####"},
    {"currency", "usd"},
};

/* By the last word of the field's name. */
static const struct sample by_name[] = {
    {"uuid guid", UUID},        {"url uri href link website location urls", URL},
    {"email emails", EMAIL},    {"at time timestamp created updated modified datetime", DATE_TIME},
    {"date on", DATE},          {"currency", "usd"},
    {"country", "US"},          {"locale language", "en"},
    {"timezone", "UTC"},        {"amount price total balance cost fee", "##.#0"},
    {"phone", "+120255501##"},  {"host hostname domain", "host-####.example.test"},
    {"ip", "192.0.2.##"},       {"sha hash digest checksum etag", "%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%"},
    {"version", "1.#.0"},       {"status state", "active"},
    {"color colour", "%%%%%%"}, {"id ids", "id_**************"},
};

/* "at" of "created_at" and "createdAt". */
static struct slice last_word(struct slice name)
{
    size_t at = name.len;
    while (at && is_alnum(name.ptr[at - 1]) &&
           !(at < name.len && is_upper(name.ptr[at]) && is_lower(name.ptr[at - 1])))
        at--;
    return slice_from(name, at);
}

static const char *template_for(const struct sample *samples, size_t count, struct slice name)
{
    for (size_t i = 0; name.len && i < count; i++)
        if (slice_is_one_of(name, samples[i].names))
            return samples[i].template;
    return NULL;
}

static void fill(struct buffer *out, const char *template, uint64_t *random)
{
    for (const char *c = template; *c; c++) {
        struct slice choices = *c == '#'   ? S("123456789")
                               : *c == '%' ? S("0123456789abcdef")
                               : *c == '*' ? S("bcdfghjkmnpqrstvwxz0123456789")
                                           : slice_at(c, 1);
        buffer_add_byte(out, choices.ptr[draw(random, choices.len)]);
    }
}

static void pad(struct buffer *text, size_t least, uint64_t *random)
{
    for (size_t count = utf8_count(buffer_slice(text)); count < least; count++)
        fill(text, "*", random);
}

static void write_plausible(struct buffer *text, struct arena *arena, struct scalar_wish wish, size_t least,
                            size_t most)
{
    struct slice format = json_text(arena, shape_get(wish.shape, "format")),
                 word = wish.shape->is_expandable ? S("id") : last_word(wish.name);
    const char *template = template_for(by_format, COUNT_OF(by_format), format);
    if (!template && !wish.variant)
        template = template_for(by_name, COUNT_OF(by_name), word);
    if (template) {
        fill(text, template, wish.random);
    } else {
        buffer_printf(text, "sample-%.*s%s", FMT(word), word.len ? "-" : "");
        fill(text, "****", wish.random);
    }
    if (text->len > most && slice_is_one_of(format, "email uri url hostname")) {
        text->len = 0;
        fill(text,
             slice_equal(format, S("email"))      ? "*@x.test"
             : slice_equal(format, S("hostname")) ? "x*.test"
                                                  : "http://x.test",
             wish.random);
    } else if (text->len > most) {
        text->len = 0;
        pad(text, min_size(most, 8), wish.random);
    }
    pad(text, least, wish.random);
}

static bool matches_all(const struct schemas *schemas, slice_list patterns, const struct buffer *text)
{
    EACH (pattern, patterns)
        if (!schema_pattern_matches(schemas, *pattern, buffer_slice(text)))
            return false;
    return true;
}

size_t scalar_write_string(const struct schemas *schemas, struct buffer *out, struct scalar_wish wish)
{
    enum { PLEASANT_SPARE = 8 };
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer text = {0};
    size_t least = min_size(shape_at_least(wish.shape, "minLength"), MAX_STRING_CHARS);
    size_t most = shape_at_most(wish.shape, "maxLength");
    slice_list patterns = {0};
    EACH (part, wish.shape->parts)
        if (json_get(*part, "pattern"))
            *list_push(&arena, &patterns) = json_text(&arena, json_get(*part, "pattern"));
    write_plausible(&text, &arena, wish, least, most);

    size_t steps = 0, spare = PLEASANT_SPARE;
    for (size_t spellings = 0; patterns.count && spellings < MAX_SPELLINGS && text.len <= MAX_STRING_CHARS;
         spellings++) {
        size_t count = utf8_count(buffer_slice(&text));
        if (count >= least && count <= most && matches_all(schemas, patterns, &text))
            break;
        if (spellings && count < least)
            spare += least - count;
        else if (spellings && count > most)
            spare -= min_size(spare, count - most);
        else if (spellings)
            spare = draw(wish.random, least + 2 * (size_t)PLEASANT_SPARE);
        text.len = 0;
        steps += spell_pattern(&text, patterns.items[spellings % patterns.count], spare, wish.random);
        if (spellings % 4 == 3) /* a pattern need not reach to the end */
            pad(&text, least, wish.random);
    }
    json_write_string(out, buffer_slice(&text));
    return steps;
}

struct range {
    double low, high, step; /* a step of 0 is none */
    bool low_is_open, high_is_open;
};

static bool to_double(const struct json *value, double *number)
{
    char digits[64];
    if (!json_is(value, JSON_NUMBER) || value->raw.len >= sizeof digits)
        return false;
    snprintf(digits, sizeof digits, "%.*s", FMT(value->raw));
    *number = strtod(digits, NULL);
    return *number >= -DBL_MAX && *number <= DBL_MAX;
}

static double rounded(double x)
{
    return x > -0x1p52 && x < 0x1p52 ? (double)(int64_t)(x < 0 ? x - 0.5 : x + 0.5) : x;
}

static double common_step(double a, double b)
{
    for (int times = 1; a > 0 && times <= 10000; times++) {
        double ratio = a * times / b, error = ratio - rounded(ratio);
        if (ratio > 0.5 && error > -1e-9 && error < 1e-9)
            return a * times;
    }
    return b;
}

static void narrow(struct range *r, const struct json *part, const char *keyword, bool is_low, bool is_open)
{
    double bound, *own = is_low ? &r->low : &r->high;
    if (!to_double(json_get(part, keyword), &bound) || (is_low ? bound < *own : bound > *own))
        return;
    bool *own_is_open = is_low ? &r->low_is_open : &r->high_is_open;
    *own_is_open = is_open || (bound == *own && *own_is_open);
    *own = bound;
}

static struct range range_of(const struct shape *shape, bool is_integer)
{
    struct range r = {.low = -DBL_MAX, .high = DBL_MAX, .step = is_integer};
    EACH (part, shape->parts) {
        narrow(&r, *part, "minimum", true, json_is(json_get(*part, "exclusiveMinimum"), JSON_TRUE));
        narrow(&r, *part, "maximum", false, json_is(json_get(*part, "exclusiveMaximum"), JSON_TRUE));
        narrow(&r, *part, "exclusiveMinimum", true, true);
        narrow(&r, *part, "exclusiveMaximum", false, true);
        double step;
        if (to_double(json_get(*part, "multipleOf"), &step) && step > 0)
            r.step = common_step(step, r.step > 0 ? r.step : step);
    }
    return r;
}

static bool is_within(const struct range *r, double x)
{
    return (r->low_is_open ? x > r->low : x >= r->low) && (r->high_is_open ? x < r->high : x <= r->high);
}

static double plausible_number(struct scalar_wish wish)
{
    static const struct {
        const char *names;
        double least, step;
        unsigned steps;
    } kinds[] = {
        {"at time timestamp created updated modified date expires", 1704067200, 60, 40000}, /* January 2024 */
        {"id ids number", 1000, 1, 99000},
        {"amount price total balance cost fee", 100, 50, 200},
        {"year", 2024, 0, 1},
        {"page count quantity version", 1, 0, 1},
        {"offset", 0, 0, 1},
    };
    const struct json *format = shape_get(wish.shape, "format");
    struct slice word =
        format && slice_equal(format->raw, S("\"unix-time\"")) ? S("time") : last_word(wish.name);
    for (size_t i = 0; word.len && i < COUNT_OF(kinds); i++)
        if (slice_is_one_of(word, kinds[i].names))
            return kinds[i].least + kinds[i].step * (double)draw(wish.random, kinds[i].steps);
    return 1 + (double)draw(wish.random, 9);
}

/* The double that a reader gets from the digits that are written. */
static double as_written(char digits[static 32], double x)
{
    snprintf(digits, 32, x == rounded(x) && x > -1e20 && x < 1e20 ? "%.0f" : "%.15g", x + 0.0);
    return strtod(digits, NULL);
}

/* Many validators divide in floating point, where 0.07 is no multiple of 0.01: so a neighbour may be better.
 */
static double nearest_multiple(const struct range *r, double wanted)
{
    char digits[32];
    double times = rounded(wanted / r->step), fallback = wanted;
    for (int i = 0, found = 0; i < 64; i++) {
        int offset = i % 2 ? (i + 1) / 2 : -i / 2;
        double x = (times + offset) * r->step;
        if (!(x >= -DBL_MAX && x <= DBL_MAX) || !is_within(r, x = as_written(digits, x)))
            continue;
        if (x / r->step == rounded(x / r->step))
            return x;
        if (!found++)
            fallback = x;
    }
    return fallback;
}

/* Walks from one bound to the other and then starts again, so that a few unique values are all found. */
static double nth_in_range(const struct range *r, size_t n)
{
    double step = r->step > 0 ? r->step : 1, steps = rounded((r->high / step - r->low / step)) + 1;
    if (r->step == 0 && steps < 64)
        return r->low + (r->high - r->low) * (double)(n * 37 % 1000 + 1) / 1002;
    double offset = step * (double)(steps >= 1 && steps < 1e9 ? n % (size_t)steps : n);
    if (r->low > -1e9 || r->high > 1e6)
        return (r->low > -1e9 ? r->low : 0) + offset;
    return r->high - offset;
}

void scalar_write_number(struct buffer *out, struct scalar_wish wish, bool is_integer)
{
    struct range r = range_of(wish.shape, is_integer);
    double x = plausible_number(wish);
    if (wish.variant || !is_within(&r, x))
        x = nth_in_range(&r, wish.variant);
    if (r.step > 0)
        x = nearest_multiple(&r, x);
    else if (is_within(&r, x + 0.5) && (wish.variant % 2 || !is_within(&r, x)))
        x += 0.5;
    char digits[32];
    as_written(digits, x >= -DBL_MAX && x <= DBL_MAX ? x : 0);
    buffer_add(out, slice_of(digits));
}
