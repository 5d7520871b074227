#include "sink/budgets/budgets.h"

#include "core/base/clock.h"
#include "core/base/suggestion.h"
#include "core/case/money.h"

#include <inttypes.h>

enum { MAX_TEXT_BYTES = 4096 };
enum kind { CALLS, VALUE, RECORDS, TOKENS, COST, TIME };

static const char *const kind_names[] = {"calls", "value", "records", "tokens", "cost", "time", NULL};
static const char *const wanted[] = {
    [CALLS] = "a whole number, such as 20",
    [VALUE] = "a sum such as 500 GBP, with no other signs",
    [RECORDS] = "a whole number, such as 5",
    [TOKENS] = "a whole number, such as 50000",
    [COST] = "a number in the currency of the prices, such as 0.5",
    [TIME] = "a duration above zero, such as 60s",
};

static const struct budgets unlimited = {NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT};

static bool read_value(struct arena *arena, struct slice text, struct budgets *budgets)
{
    struct money limit = {0};
    if (!money_parse(arena, text, &limit) || decimal_sign(money_amount(limit)) < 0)
        return false;
    EACH (known, budgets->value) {
        if (slice_equal(known->currency, limit.currency)) {
            *known = limit;
            return true;
        }
    }
    *list_push(arena, &budgets->value) = limit;
    return true;
}

static bool read_cost(struct arena *arena, struct slice text, struct slice *cost)
{
    struct decimal number;
    if (!decimal_parse(text, &number) || decimal_sign(number) < 0)
        return false;
    *cost = decimal_text(arena, number, 0);
    return true;
}

static bool read_time(struct slice text, uint64_t *limit_ns)
{
    int64_t duration_ns = 0;
    if (!duration_parse(text, &duration_ns) || duration_ns < NS_PER_MS)
        return false;
    *limit_ns = (uint64_t)(duration_ns - duration_ns % NS_PER_MS); /* as it is stored */
    return true;
}

static bool read_limit(struct arena *arena, enum kind kind, struct slice text, struct budgets *budgets)
{
    switch (kind) {
    case CALLS:
        return slice_to_u64(text, &budgets->calls);
    case VALUE:
        return read_value(arena, text, budgets);
    case RECORDS:
        return slice_to_u64(text, &budgets->records);
    case TOKENS:
        return slice_to_u64(text, &budgets->tokens);
    case COST:
        return read_cost(arena, text, &budgets->cost);
    case TIME:
        return read_time(text, &budgets->time_ns);
    }
    return false;
}

static bool refuse_kind(struct arena *arena, struct slice name, struct error *err)
{
    struct suggestion nearest = {name};
    for (const char *const *known = kind_names; *known; known++)
        suggestion_consider(&nearest, *known);
    error_set(err, "there is no budget called '%.*s'", FMT(slice_head(name, 40)));
    if (nearest.name)
        return fail_hint(err, "did you mean '%s'?", nearest.name);
    return fail_hint(err, "write KIND=N,... with %s, and no commas inside a number",
                     list_choices(arena, kind_names));
}

static bool read_items(struct arena *arena, struct slice text, struct budgets *budgets, struct error *err)
{
    if (text.len > MAX_TEXT_BYTES)
        return fail(err, "the budgets are longer than %d bytes", MAX_TEXT_BYTES);
    while (text.len) {
        struct slice limit = slice_trim(slice_cut(&text, ','));
        if (limit.len == 0)
            continue;
        struct slice name = slice_trim(slice_cut(&limit, '='));
        int kind = name_index(kind_names, name);
        if (kind < 0)
            return refuse_kind(arena, name, err);
        if (!read_limit(arena, (enum kind)kind, slice_trim(limit), budgets))
            return fail(err, "the budget '%s' must be %s", kind_names[kind], wanted[kind]);
    }
    return true;
}

bool budgets_parse(struct arena *arena, struct slice text, struct budgets *budgets, struct error *err)
{
    *budgets = unlimited;
    return read_items(arena, text, budgets, err);
}

bool budgets_check(struct slice text, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct budgets budgets;
    return budgets_parse(&scratch, text, &budgets, err);
}

static void write_count(struct buffer *out, enum kind kind, uint64_t limit)
{
    if (limit != NO_LIMIT)
        buffer_printf(out, ",%s=%" PRIu64, kind_names[kind], limit);
}

static struct slice text_of(struct arena *arena, const struct budgets *budgets)
{
    AUTO_BUFFER struct buffer out = {0};
    write_count(&out, CALLS, budgets->calls);
    EACH (limit, budgets->value)
        buffer_printf(&out, ",value=%.*s", FMT(money_text(arena, *limit)));
    write_count(&out, RECORDS, budgets->records);
    write_count(&out, TOKENS, budgets->tokens);
    if (budgets->cost.len)
        buffer_printf(&out, ",cost=%.*s", FMT(budgets->cost));
    if (budgets->time_ns != NO_LIMIT && budgets->time_ns % NS_PER_SECOND)
        buffer_printf(&out, ",time=%" PRIu64 "ms", budgets->time_ns / NS_PER_MS);
    else if (budgets->time_ns != NO_LIMIT)
        buffer_printf(&out, ",time=%" PRIu64 "s", budgets->time_ns / NS_PER_SECOND);
    return arena_copy(arena, slice_from(buffer_slice(&out), 1));
}

struct slice budgets_merge(struct arena *arena, struct slice base, struct slice over)
{
    struct budgets budgets;
    struct error ignored;
    if (budgets_parse(arena, base, &budgets, &ignored) && read_items(arena, over, &budgets, &ignored))
        return text_of(arena, &budgets);
    /* What is wrong must not vanish: the play will refuse it. */
    return arena_printf(arena, "%.*s,%.*s", FMT(base), FMT(over));
}

static bool read_map(const struct settings *s, const struct yaml *map, struct budgets *budgets,
                     struct error *err)
{
    const struct yaml *members[COUNT_OF(kind_names)] = {0};
    if (!settings_sort(s, map, kind_names, members, err))
        return false;
    for (enum kind kind = CALLS; kind <= TIME; kind++) {
        const struct yaml *member = members[kind];
        if (member && (!settings_first(member) || (member->type == YAML_LIST && kind != VALUE)))
            return settings_must_be(s, member, wanted[kind], err);
        EACH_SETTING (item, member)
            if (!read_limit(s->arena, kind, slice_trim(yaml_text(item)), budgets))
                return settings_must_be(s, member, wanted[kind], err);
    }
    return true;
}

bool budgets_from_yaml(const struct settings *s, const struct yaml *node, struct slice *text,
                       struct error *err)
{
    struct budgets budgets = unlimited;
    if (!node)
        return true;
    if (node->type == YAML_LIST)
        return settings_must_be(s, node, "keys and values, such as {calls: 20}", err);
    if (node->type == YAML_TEXT && !read_items(s->arena, node->text, &budgets, err))
        return settings_blame(s, node, err);
    if (node->type == YAML_MAP && !read_map(s, node, &budgets, err))
        return false;
    *text = text_of(s->arena, &budgets);
    return true;
}
