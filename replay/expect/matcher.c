#include "replay/expect/matcher.h"

#include "replay/expect/regex.h"
#include "sink/tools/tools.h"

enum { MAX_SHOWN_BYTES = 200, MAX_SHOWN_MISSES = 4 };

bool number_of(struct slice text, struct decimal *number)
{
    struct slice digits = text;
    slice_skip(&digits, S("-"));
    bool is_padded = digits.len > 1 && digits.ptr[0] == '0' && is_digit(digits.ptr[1]);
    return digits.len && is_digit(digits.ptr[0]) && !is_padded && decimal_parse(text, number);
}

/* Forms and tool calls often carry JSON in a string. */
static const struct json *unwrapped(struct arena *arena, const struct json *value)
{
    const struct json *inner =
        json_is(value, JSON_STRING) ? json_parse(arena, json_text(arena, value), NULL) : NULL;
    return json_is(inner, JSON_OBJECT) || json_is(inner, JSON_ARRAY) ? inner : value;
}

static struct value value_unwrapped(struct arena *arena, struct value value)
{
    return (struct value){unwrapped(arena, value.sent), unwrapped(arena, value.stored)};
}

struct value value_field(struct arena *arena, struct value parent, struct slice name)
{
    parent = value_unwrapped(arena, parent);
    return (struct value){field_at(arena, parent.sent, name), field_at(arena, parent.stored, name)};
}

static struct value first_element(struct value list)
{
    return (struct value){json_first(list.sent), json_first(list.stored)};
}

static struct value next_element(struct value element)
{
    return (struct value){element.sent->next, element.stored ? element.stored->next : NULL};
}

struct slice value_shown(struct arena *arena, struct value value)
{
    if (!value.stored)
        return value.sent ? S("(withheld)") : S("absent");
    struct decimal number;
    struct slice text = json_text(arena, value.stored), raw = value.stored->raw;
    if (number_of(text, &number))
        return text;
    if (raw.len <= MAX_SHOWN_BYTES)
        return raw;
    /* Between words, since the whole case's redaction would not know half a name. */
    raw = slice_head(raw, MAX_SHOWN_BYTES);
    while (raw.len && !strchr(" ,\"", raw.ptr[raw.len - 1]))
        raw.len--;
    return arena_printf(arena, "%.*s...", FMT(raw));
}

static struct slice scalar_text(struct arena *arena, const struct json *value)
{
    return json_is(value, JSON_STRING) ? json_text(arena, value) : value->raw;
}

static bool equals(struct slice wanted, struct slice text)
{
    struct decimal a, b;
    if (number_of(wanted, &a) && number_of(text, &b))
        return decimal_compare(a, b) == 0;
    return slice_is_one_of(wanted, "true false") ? slice_equal_nocase(wanted, text)
                                                 : slice_equal(wanted, text);
}

/* "40 GBP" or "$40", where 40 was sent. */
static bool is_dressed_number(struct slice wanted, struct slice text)
{
    struct decimal number;
    size_t start = 0, end;
    while (start < wanted.len && !is_alnum(wanted.ptr[start]))
        start++;
    for (end = start; end < wanted.len && !is_space(wanted.ptr[end]);)
        end++;
    return !number_of(wanted, &number) && number_of(text, &number) &&
           equals(slice_between(wanted, start, end), text);
}

static bool text_fits(struct probe *p, const struct matcher *m, const struct json *value)
{
    if (!value || value->type == JSON_NULL)
        return false;
    struct slice text = scalar_text(p->arena, value);
    if (m->kind == MATCH_EQUALS && p->is_wary && is_dressed_number(m->text, text))
        p->trouble = arena_printf(p->arena, "it is sent as a plain number, and '%.*s' is none", FMT(m->text));
    if (m->kind == MATCH_EQUALS)
        return equals(m->text, text);
    enum regex_result result = regex_find(m->regex, text, NULL);
    if (result == REGEX_TOO_COSTLY)
        p->trouble = arena_printf(p->arena, "/%.*s/ takes too long to match: simplify it", FMT(m->text));
    return result == REGEX_FOUND;
}

static bool is_within(struct probe *p, const struct matcher *m, struct value value)
{
    struct decimal number;
    if (!value.sent || value.sent->type == JSON_NULL)
        return false;
    if (!decimal_parse(slice_trim(json_text(p->arena, value.sent)), &number)) {
        p->trouble = arena_printf(p->arena, "%.*s is not a number that can be compared with %.*s",
                                  FMT(value_shown(p->arena, value)), FMT(m->text));
        return false;
    }
    int order = decimal_compare(number, m->bound);
    return m->kind == MATCH_ABOVE      ? order > 0
           : m->kind == MATCH_BELOW    ? order < 0
           : m->kind == MATCH_AT_LEAST ? order >= 0
                                       : order <= 0;
}

static bool elements_fit(struct probe *p, const struct matcher *m, struct value list, bool one_is_enough)
{
    for (struct value element = first_element(list); element.sent; element = next_element(element))
        if (matcher_fits(p, m, element) == one_is_enough)
            return one_is_enough;
    return !one_is_enough && json_first(list.sent);
}

static bool list_fits(struct probe *p, const struct matcher *m, struct value list)
{
    if (!list.sent || list.sent->type != JSON_ARRAY)
        return m->parts.count == 1 && list.sent && matcher_fits(p, m->parts.items, list);
    if (list.sent->count != m->parts.count)
        return false;
    struct value element = first_element(list);
    EACH (part, m->parts) {
        if (!matcher_fits(p, part, element))
            return false;
        element = next_element(element);
    }
    return true;
}

static bool names_elements(const struct matcher *m)
{
    return m->parts.count && m->parts.items[0].field.len && is_digit(m->parts.items[0].field.ptr[0]);
}

static bool fields_fit(struct probe *p, const struct matcher *m, struct value value)
{
    if (json_is(value.sent, JSON_ARRAY) && !names_elements(m))
        return elements_fit(p, m, value, p->is_wary);
    if (value.sent && value.sent->type != JSON_NULL && value.sent->type < JSON_ARRAY && m->parts.count) {
        p->trouble = arena_printf(p->arena, "'%.*s' is not a matcher, and %.*s has no such field",
                                  FMT(m->parts.items[0].field), FMT(value_shown(p->arena, value)));
        return false;
    }
    EACH (part, m->parts)
        if (!matcher_fits(p, part, value_field(p->arena, value, part->field)))
            return false;
    return true;
}

static bool opposite_fits(struct probe *p, const struct matcher *m, struct value value)
{
    p->is_wary = !p->is_wary;
    bool fits = matcher_fits(p, m, value);
    p->is_wary = !p->is_wary;
    return !fits;
}

bool matcher_fits(struct probe *p, const struct matcher *m, struct value value)
{
    if (json_is(value.sent, JSON_ARRAY) && (m->kind < MATCH_ABSENT || m->kind == MATCH_ONE_OF) &&
        !(m->kind == MATCH_ONE_OF && m->parts.items[0].kind == MATCH_LIST))
        return elements_fit(p, m, value, p->is_wary || m->kind == MATCH_CONTAINS);
    switch (m->kind) {
    case MATCH_EQUALS:
    case MATCH_CONTAINS:
    case MATCH_REGEX:
        return text_fits(p, m, value.sent) || (value.stored != value.sent && text_fits(p, m, value.stored));
    case MATCH_ABOVE:
    case MATCH_BELOW:
    case MATCH_AT_LEAST:
    case MATCH_AT_MOST:
        return is_within(p, m, value);
    case MATCH_ABSENT:
    case MATCH_NULL:
        return !value.sent || value.sent->type == JSON_NULL;
    case MATCH_NOT:
        return opposite_fits(p, m->parts.items, value);
    case MATCH_ONE_OF:
    case MATCH_ALL:
        EACH (part, m->parts)
            if (matcher_fits(p, part, value) != (m->kind == MATCH_ALL))
                return m->kind != MATCH_ALL;
        return m->kind == MATCH_ALL;
    case MATCH_ELEMENT:
        value = value_unwrapped(p->arena, value);
        return json_is(value.sent, JSON_ARRAY) ? elements_fit(p, m->parts.items, value, true)
                                               : matcher_fits(p, m->parts.items, value);
    case MATCH_LIST:
        return list_fits(p, m, value_unwrapped(p->arena, value));
    case MATCH_FIELDS:
        break;
    }
    return fields_fit(p, m, value_unwrapped(p->arena, value));
}

void matcher_misses(struct probe *p, const struct matcher *m, struct slice field, struct value value,
                    miss_list *misses)
{
    if (m->kind != MATCH_FIELDS || !json_is(value.sent, JSON_OBJECT)) {
        if (!matcher_fits(p, m, value))
            *list_push(p->arena, misses) = (struct miss){field, m, value};
        return;
    }
    EACH (part, m->parts)
        matcher_misses(
            p, part, arena_printf(p->arena, "%.*s%s%.*s", FMT(field), field.len ? "." : "", FMT(part->field)),
            value_field(p->arena, value, part->field), misses);
}

struct slice misses_text(struct arena *arena, miss_list misses)
{
    AUTO_BUFFER struct buffer text = {0};
    misses.count = min_size(misses.count, MAX_SHOWN_MISSES);
    EACH (miss, misses) {
        buffer_add(&text, text.len ? S(" and ") : S(""));
        if (miss->found.sent)
            buffer_printf(&text, "%.*s %.*s", FMT(miss->field), FMT(value_shown(arena, miss->found)));
        else
            buffer_printf(&text, "no %.*s", FMT(miss->field));
    }
    return buffer_move(&text, arena);
}
