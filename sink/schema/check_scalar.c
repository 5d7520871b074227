/* The keywords that look at a value and not at its children. */
#include "core/base/utf8.h"
#include "sink/schema/checker.h"
#include "sink/schema/values.h"

enum { MAX_CHOICES_LISTED = 10, MAX_CHOICE_BYTES = 60, BYTES_PER_STEP = 16 };

static const struct type {
    struct slice quoted;
    unsigned of;
    const char *noun;
    bool is_whole;
} types[] = {
    {S_INIT("\"string\""), 1 << JSON_STRING, "a string"},
    {S_INIT("\"object\""), 1 << JSON_OBJECT, "an object"},
    {S_INIT("\"array\""), 1 << JSON_ARRAY, "an array"},
    {S_INIT("\"integer\""), 1 << JSON_NUMBER, "an integer", true},
    {S_INIT("\"number\""), 1 << JSON_NUMBER, "a number"},
    {S_INIT("\"boolean\""), 1 << JSON_TRUE | 1 << JSON_FALSE, "a boolean"},
    {S_INIT("\"null\""), 1 << JSON_NULL, "null"},
};

static const struct type *type_named(const struct json *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (slice_equal(name->raw,
                        name->type == JSON_NULL ? slice_between(types[i].quoted, 1, 5) : types[i].quoted))
            return &types[i]; /* YAML's bare null is meant as "null" */
    return NULL;
}

static bool name_admits(const struct json *name, const struct json *value)
{
    const struct type *type = type_named(name); /* Swagger's "file" is none, and takes anything */
    return !type || (type->of & 1U << value->type && (!type->is_whole || numeral_is_whole(value->raw)));
}

bool type_admits(const struct json *type, const struct json *value)
{
    if (!json_is(type, JSON_ARRAY))
        return !type || name_admits(type, value);
    EACH_JSON (name, type)
        if (name_admits(name, value))
            return true;
    return type->count == 0;
}

void check_type(const struct visit *v, const struct json *argument)
{
    AUTO_BUFFER struct buffer nouns = {0};
    bool is_list = argument->type == JSON_ARRAY;
    for (const struct json *name = is_list ? argument->first : argument; name;
         name = is_list ? name->next : NULL)
        buffer_printf(&nouns, "%s%s", nouns.len ? " or " : "", type_named(name)->noun);
    report(v, "must be %.*s", FMT(buffer_slice(&nouns)));
}

static bool is_choice(const struct visit *v, const struct json *choice)
{
    const struct json *value = v->value;
    if (v->checker->how.from_text && value->type == JSON_STRING && choice->type < JSON_STRING)
        return slice_equal(json_text(&v->checker->arena, value), choice->raw);
    bool is_costly = value->type == choice->type && value->type > JSON_STRING;
    return checker_spend(v->checker, 1 + value->raw.len / (is_costly ? 1 : 64 * BYTES_PER_STEP)) &&
           values_equal(value, choice);
}

static bool is_listable(const struct json *choice)
{
    return !choice->first && choice->raw.len <= MAX_CHOICE_BYTES;
}

void check_const(const struct visit *v, const struct json *argument)
{
    if (is_choice(v, argument))
        return;
    struct slice wanted = is_listable(argument) ? argument->raw : S("the schema's constant");
    struct visit as_const = *v;
    as_const.keyword = "const";
    report(&as_const, "must be %.*s", FMT(wanted));
}

void check_enum(const struct visit *v, const struct json *argument)
{
    if (argument->type != JSON_ARRAY)
        return;
    if (argument->count == 1) {
        check_const(v, argument->first);
        return;
    }
    EACH_JSON (choice, argument)
        if (is_choice(v, choice))
            return;
    AUTO_BUFFER struct buffer list = {0};
    size_t listed = 0;
    EACH_JSON (choice, argument)
        if (listed < MAX_CHOICES_LISTED && is_listable(choice))
            buffer_printf(&list, "%s%.*s", listed++ ? ", " : "", FMT(choice->raw));
    if (listed == 0)
        report(v, "must be one of the schema's values");
    else
        report(v, "must be one of %.*s%s", FMT(buffer_slice(&list)), listed < argument->count ? ", ..." : "");
}

/* `side` is 1 for a lower bound and -1 for an upper one. */
static void check_bound(const struct visit *v, const struct json *bound, int side, bool is_exclusive)
{
    static const char *const words[2][2] = {{"at most", "less than"}, {"at least", "greater than"}};
    if (bound->type == JSON_NUMBER && side * numeral_compare(v->value->raw, bound->raw) < (int)is_exclusive)
        report(v, "must be %s %.*s", words[side > 0][is_exclusive], FMT(bound->raw));
}

void check_minimum(const struct visit *v, const struct json *argument)
{
    check_bound(v, argument, 1, json_is(json_get(v->schema, "exclusiveMinimum"), JSON_TRUE));
}

void check_maximum(const struct visit *v, const struct json *argument)
{
    check_bound(v, argument, -1, json_is(json_get(v->schema, "exclusiveMaximum"), JSON_TRUE));
}

void check_exclusive_minimum(const struct visit *v, const struct json *argument)
{
    check_bound(v, argument, 1, true);
}

void check_exclusive_maximum(const struct visit *v, const struct json *argument)
{
    check_bound(v, argument, -1, true);
}

void check_multiple(const struct visit *v, const struct json *argument)
{
    if (argument->type == JSON_NUMBER && !numeral_is_multiple(v->value->raw, argument->raw))
        report(v, "must be a multiple of %.*s", FMT(argument->raw));
}

static struct slice text_of(const struct visit *v)
{
    checker_spend(v->checker, v->value->raw.len / BYTES_PER_STEP);
    return json_text(&v->checker->arena, v->value);
}

static size_t size_of(const struct visit *v)
{
    return v->value->type == JSON_STRING ? utf8_count(text_of(v)) : v->value->count;
}

static void check_size(const struct visit *v, const struct json *bound, int side)
{
    if (bound->type != JSON_NUMBER ||
        side * numeral_compare(arena_printf(&v->checker->arena, "%zu", size_of(v)), bound->raw) >= 0)
        return;
    const char *unit = v->value->type == JSON_STRING  ? "character"
                       : v->value->type == JSON_ARRAY ? "item"
                                                      : "field";
    report(v, "must have at %s %.*s %s%s", side > 0 ? "least" : "most", FMT(bound->raw), unit,
           slice_equal(bound->raw, S("1")) ? "" : "s");
}

void check_least_size(const struct visit *v, const struct json *argument)
{
    check_size(v, argument, 1);
}

void check_most_size(const struct visit *v, const struct json *argument)
{
    check_size(v, argument, -1);
}

void check_pattern(const struct visit *v, const struct json *argument)
{
    struct slice pattern = json_text(&v->checker->arena, argument);
    if (!checker_matches(v->checker, pattern, text_of(v)))
        report(v, "must match the pattern %.*s", FMT(pattern));
}

static bool number_has_format(struct slice number, struct slice format)
{
    if (slice_equal(format, S("int32")))
        return numeral_compare(number, S("-2147483648")) >= 0 &&
               numeral_compare(number, S("2147483647")) <= 0;
    if (slice_equal(format, S("int64")))
        return numeral_compare(number, S("-9223372036854775808")) >= 0 &&
               numeral_compare(number, S("9223372036854775807")) <= 0;
    return true;
}

void check_format(const struct visit *v, const struct json *argument)
{
    struct slice format = json_text(&v->checker->arena, argument);
    if (!(v->value->type == JSON_NUMBER ? number_has_format : text_has_format)(text_of(v), format))
        report(v, "must be a valid %.*s", FMT(format));
}
