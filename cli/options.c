#include "cli/options.h"

#include "cli/config.h"
#include "core/base/clock.h"
#include "core/base/map.h"
#include "core/case/case.h"

#include <assert.h>

static bool size_parse(struct slice text, uint64_t *bytes)
{
    static const char *const units[] = {"b", "k kb kib", "m mb mib", "g gb gib", "t tb tib"};
    size_t digits = 0;
    while (digits < text.len && is_digit(text.ptr[digits]))
        digits++;
    struct slice unit = digits < text.len ? slice_trim(slice_from(text, digits)) : S("b");
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (slice_is_one_of(unit, units[i]))
            return slice_to_u64(slice_head(text, digits), bytes) &&
                   !__builtin_mul_overflow(*bytes, UINT64_C(1) << (10 * i), bytes);
    return false;
}

const char *option_set(struct arena *arena, const struct option_def *option, void *field, const char *value)
{
    struct slice text = slice_of(value);
    uint64_t number;
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_TEXT:
        *(const char **)field = value;
        break;
    case OPTION_TEXTS:
        *list_push(arena, (word_list *)field) = value;
        break;
    case OPTION_CHOICE:
        *(int *)field = name_index(option->choices, text);
        return *(int *)field >= 0 ? NULL : list_choices(arena, option->choices);
    case OPTION_COUNT:
        return slice_to_u64(text, field) ? NULL : "a whole number";
    case OPTION_PORT:
        if (!slice_to_u64(text, &number) || number == 0 || number > UINT16_MAX)
            return "a port from 1 to 65535";
        *(uint16_t *)field = (uint16_t)number;
        break;
    case OPTION_DURATION:
        return duration_parse(text, field) ? NULL : "a duration such as 250ms, 30s, 5m or 2h";
    case OPTION_SIZE:
        return size_parse(text, field) ? NULL : "a size such as 64K, 512M or 2G";
    }
    return NULL;
}

struct parser {
    const struct command *command;
    struct invocation *call;
    char *const *words; /* those not yet read */
    struct map given;   /* by name */
};

void *option_field(const struct invocation *call, const struct option_group *group,
                   const struct option_def *option)
{
    return (char *)call->args + group->offset + option->field;
}

void *options_struct(const struct command *command, const struct invocation *call,
                     const struct option_def *options)
{
    for (const struct option_group *group = command->groups; group && group->options; group++)
        if (group->options == options)
            return (char *)call->args + group->offset;
    return NULL;
}

/* `value` is what was attached to the option's own word, or NULL. */
static bool take_value(struct parser *p, const struct option_def *option, void *field, const char *value,
                       struct error *err)
{
    if (option->type == OPTION_FLAG && value)
        return fail(err, "--%s takes no value", option->name);
    if (option->type != OPTION_FLAG) {
        if (!value && *p->words && !slice_starts_with(slice_of(*p->words), S("--")))
            value = *p->words++;
        if (!value || !value[0])
            return fail(err, "--%s needs a value: %s", option->name, option->value ? option->value : "VALUE");
        if (option->type != OPTION_TEXTS && map_get(&p->given, slice_of(option->name)))
            return fail(err, "--%s is given twice, and takes one value", option->name);
    }
    map_put(&p->given, slice_of(option->name), field);
    *list_push(p->call->arena, &p->call->typed) = (struct typed_option){option, value};
    const char *wanted = option_set(p->call->arena, option, field, value);
    while (option->greedy && *p->words && **p->words != '-')
        *list_push(p->call->arena, (word_list *)field) = *p->words++;
    return !wanted || fail(err, "--%s takes %s, not '%s'", option->name, wanted, value);
}

static bool take_option(struct parser *p, const char *word, struct error *err)
{
    bool is_long = word[1] == '-';
    struct slice name = slice_at(word + 1 + is_long, strcspn(word + 1 + is_long, "="));
    const char *attached = is_long ? name.ptr + name.len : word + 2;
    const char *value = *attached ? attached + (*attached == '=') : NULL;
    struct suggestion nearest = {.typed = name};
    EACH_OPTION (group, option, p->command)
        suggestion_consider(&nearest, option->name);
    /* "-output" is a slip for "--output", and no file called "utput". */
    bool lacks_a_dash = !is_long && nearest.name && nearest.distance == 0;
    EACH_OPTION (group, option, p->command)
        if (is_long ? slice_equal(name, slice_of(option->name)) : word[1] == option->letter && !lacks_a_dash)
            return take_value(p, option, option_field(p->call, group, option), value, err);
    error_set(err, "%s has no option %s%.*s", p->command->name, is_long ? "--" : "-", FMT(name));
    if (nearest.name)
        error_hint(err, "did you mean --%s?", nearest.name);
    return false;
}

static bool take_words(struct parser *p, struct error *err)
{
    for (bool options_ended = false; *p->words;) {
        const char *word = *p->words++;
        if (options_ended || word[0] != '-' || !word[1]) {
            if (!p->command->takes_operands)
                return fail(err, "%s did not expect '%s'", p->command->name, word);
            *list_push(p->call->arena, &p->call->operands) = word;
        } else if (strcmp(word, "--") != 0) {
            if (!take_option(p, word, err))
                return false;
        } else if (p->command->takes_agent_command) {
            p->call->agent_command = *p->words ? p->words : NULL;
            break;
        } else {
            options_ended = true;
        }
    }
    return true;
}

bool parse_options(const struct command *command, char *const *words, struct invocation *call,
                   struct error *err)
{
    struct parser p = {.command = command, .call = call, .words = words};
    call->command = command;
    call->words = words;
    call->args = arena_alloc(call->arena, command->args_size);
    bool parsed = take_words(&p, err) && config_apply(command, call, &p.given, err);
    EACH_OPTION (group, option, command) {
        if (option->preset && !map_get(&p.given, slice_of(option->name))) {
            const char *wanted =
                option_set(call->arena, option, option_field(call, group, option), option->preset);
            assert(!wanted);
        }
    }
    map_free(&p.given);
    if (!parsed && !err->hint[0])
        error_hint(err, "usage: understudy %s %s\n'understudy %s --help' has the options and examples",
                   command->name, command->usage, command->name);
    return parsed;
}

bool option_was_typed(const struct invocation *call, const char *name)
{
    EACH (typed, call->typed)
        if (strcmp(typed->option->name, name) == 0)
            return true;
    return false;
}

bool asks_for_help(char *const *words)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            return true;
    return false;
}
