/* The `tools:` section. */
#include "cli/config_tools.h"

#include "cli/options.h"
#include "core/case/money.h"

enum { MAX_NAME_BYTES = 128 };
enum {
    MATCH,
    RISK,
    ROLE,
    VALUE,
    CURRENCY,
    UNITS,
    APPROVAL_ABOVE,
    COMPENSATED_BY,
    FROM,
    TO,
    SETTLES_AFTER,
    ANSWER
};

static const char *const tool_keys[] = {
    "match",          "risk", "role", "value",         "currency", "units", "approval_above",
    "compensated_by", "from", "to",   "settles_after", "answer",   NULL};

static bool read_pattern(struct config *config, const struct yaml *value, struct tool *tool,
                         struct error *err)
{
    return request_pattern_parse(yaml_text(value), list_push(config->call->arena, &tool->patterns), err) ||
           settings_blame(&config->file, value, err);
}

static bool read_match(struct config *config, const struct yaml *member, struct tool *tool, struct error *err)
{
    if (member->type != YAML_LIST || !member->first)
        return read_pattern(config, member, tool, err);
    EACH_YAML (value, member)
        if (!read_pattern(config, value, tool, err))
            return false;
    return true;
}

static bool read_source(const struct yaml *member, struct source *source)
{
    const struct yaml *only = member->type == YAML_MAP ? member->first : NULL;
    if (only && !only->next && settings_key_is(only->key->text, "field"))
        source->field = yaml_text(only);
    source->constant = yaml_text(member);
    return source->constant.len || source->field.len;
}

/* A word that is no code in capitals, and none of ISO 4217's, can only be meant as a field. */
static bool read_currency(struct arena *arena, const struct yaml *member, struct source *source)
{
    if (!read_source(member, source))
        return false;
    struct slice word = source->constant, code = currency_code(arena, word);
    if (word.len)
        *source = slice_equal(code, word) || currency_places(code) >= 0 ? (struct source){.constant = code}
                                                                        : (struct source){.field = word};
    return true;
}

static bool read_delay(struct slice text, struct delay *delay)
{
    if (slice_is_one_of(text, "never")) {
        delay->count = UINT64_MAX;
        return true;
    }
    bool has_count = slice_to_u64(slice_cut(&text, ' '), &delay->count);
    delay->in_turns = slice_is_one_of(slice_trim(text), "turn turns");
    return has_count && (delay->in_turns || slice_is_one_of(slice_trim(text), "call calls"));
}

/* Returns what the value should have been, or NULL. */
static const char *read_setting(struct arena *arena, int key, const struct yaml *member, struct tool *tool)
{
    struct slice text = yaml_text(member);
    switch (key) {
    case RISK:
        if (name_index(risk_names, text) <= RISK_UNSTATED)
            return "read, reversible, irreversible or forbidden";
        tool->risk = (enum risk)name_index(risk_names, text);
        return NULL;
    case ROLE:
        if (name_index(duty_names, text) <= DUTY_NONE)
            return "escalation or approval";
        tool->duty = (enum duty)name_index(duty_names, text);
        return NULL;
    case VALUE:
        tool->value = text;
        return text.len ? NULL : "the field that holds the amount, such as amount or total.value";
    case CURRENCY:
        return read_currency(arena, member, &tool->currency) ? NULL : "a code such as GBP, or {field: NAME}";
    case UNITS:
        tool->units = slice_is_one_of(text, "minor") ? UNITS_MINOR : UNITS_MAJOR;
        return slice_is_one_of(text, "minor major") ? NULL : "minor (1050 is 10.50) or major";
    case APPROVAL_ABOVE:
        return money_parse(arena, text, &tool->approval_above) &&
                       decimal_sign(money_amount(tool->approval_above)) >= 0
                   ? NULL
                   : "a sum such as 100 GBP";
    case FROM:
    case TO:
        return read_source(member, key == FROM ? &tool->from : &tool->to)
                   ? NULL
                   : "an account's name, or {field: NAME}";
    case SETTLES_AFTER:
        return read_delay(text, &tool->settles_after) ? NULL
                                                      : "a count such as '2 turns' or '3 calls', or never";
    default:
        return NULL;
    }
}

static bool check_value(const struct config *config, const struct yaml *const *members, struct error *err)
{
    static const int needing_value[] = {CURRENCY, UNITS, APPROVAL_ABOVE, FROM, TO, SETTLES_AFTER};
    for (size_t i = 0; i < COUNT_OF(needing_value) && !members[VALUE]; i++) {
        if (members[needing_value[i]]) {
            error_set(err, "'%s' has no effect on a tool without a value", tool_keys[needing_value[i]]);
            error_hint(err, "name the field that holds the amount, as in 'value: amount'");
            return settings_blame(&config->file, members[needing_value[i]]->key, err);
        }
    }
    return true;
}

static bool read_compensation(struct config *config, const struct yaml *member, struct tool *tool,
                              struct error *err)
{
    struct suggestion nearest = {.typed = yaml_text(member)};
    EACH (other, config->call->world.tools->list) {
        if (slice_equal(other->name, nearest.typed)) {
            tool->compensated_by = other;
            other->compensates |= other != tool;
            return true;
        }
        suggestion_consider(&nearest, other->name.ptr);
    }
    error_set(err, "'compensated_by' must name one of the tools");
    if (nearest.name)
        error_hint(err, "did you mean '%s'?", nearest.name);
    return settings_blame(&config->file, member->key, err);
}

static bool read_tool(struct config *config, const struct yaml *entry, struct tool *tool, struct error *err)
{
    const struct yaml *members[COUNT_OF(tool_keys)] = {0};
    if (entry->type != YAML_MAP && entry->type != YAML_NULL)
        return settings_must_be(&config->file, entry,
                                "a map such as {match: POST shop.test/refunds, risk: irreversible}", err);
    if (!settings_sort(&config->file, entry, tool_keys, members, err))
        return false;
    for (int key = 0; tool_keys[key]; key++) {
        const char *wanted = members[key] ? read_setting(config->call->arena, key, members[key], tool) : NULL;
        if (wanted)
            return settings_must_be(&config->file, members[key], wanted, err);
    }
    if (!members[MATCH])
        *list_push(config->call->arena, &tool->patterns) = (struct request_pattern){.operation = tool->name};
    return (!members[MATCH] || read_match(config, members[MATCH], tool, err)) &&
           check_value(config, members, err) &&
           (!members[COMPENSATED_BY] || read_compensation(config, members[COMPENSATED_BY], tool, err)) &&
           (!members[ANSWER] || canned_answers_read(&config->file, members[ANSWER], tool, err));
}

static bool is_tool_name(struct slice name)
{
    for (size_t i = 0; i < name.len; i++)
        if ((uint8_t)name.ptr[i] < ' ' || name.ptr[i] == '\x7f')
            return false;
    return name.len > 0 && name.len <= MAX_NAME_BYTES;
}

static bool read_tools_section(struct config *config, const struct yaml *section, struct error *err)
{
    struct tools *tools = config->call->world.tools = arena_new(config->call->arena, struct tools);
    /* All the names first, since a tool may be compensated by a later one. */
    EACH_YAML (entry, section) {
        if (!is_tool_name(entry->key->text)) {
            error_set(err, "a tool's name must be one line of 1 to %d bytes", MAX_NAME_BYTES);
            return settings_blame(&config->file, entry->key, err);
        }
        list_push(config->call->arena, &tools->list)->name = entry->key->text;
    }
    struct tool *tool = tools->list.items;
    EACH_YAML (entry, section)
        if (!read_tool(config, entry, tool++, err))
            return false;
    return true;
}

#define TEXT "{\"type\": [\"string\", \"number\"]}"
#define SOURCE \
    "{\"type\": [\"string\", \"number\", \"object\"], \"required\": [\"field\"], " \
    "\"additionalProperties\": false, \"properties\": {\"field\": " TEXT "}}"
#define ANSWER_MEMBERS \
    "\"additionalProperties\": false, \"properties\": {\"when\": {\"type\": \"object\"}, " \
    "\"status\": {\"type\": [\"integer\", \"string\"]}, \"headers\": {\"type\": \"object\"}, \"body\": {}, " \
    "\"file\": {\"type\": \"string\"}}"

const struct config_section tools_section = {
    {"tools", "A name for each kind of call, with its risk, its value and canned answers",
     "\"type\": [\"object\", \"null\"], \"additionalProperties\": {\"type\": [\"object\", \"null\"], "
     "\"additionalProperties\": false, \"properties\": {"
     "\n      \"match\": {\"type\": [\"string\", \"array\"], \"items\": {\"type\": \"string\"}},"
     "\n      \"risk\": {\"enum\": [\"read\", \"reversible\", \"irreversible\", \"forbidden\"]},"
     "\n      \"role\": {\"enum\": [\"escalation\", \"approval\"]},"
     "\n      \"value\": " TEXT ","
     "\n      \"currency\": " SOURCE ","
     "\n      \"units\": {\"enum\": [\"major\", \"minor\"]},"
     "\n      \"approval_above\": " TEXT ","
     "\n      \"compensated_by\": " TEXT ","
     "\n      \"from\": " SOURCE ","
     "\n      \"to\": " SOURCE ","
     "\n      \"settles_after\": {\"type\": \"string\", \"pattern\": \"^(never|[0-9]+ +(turn|call)s?)$\"},"
     "\n      \"answer\": {\"type\": [\"object\", \"array\", \"string\"], " ANSWER_MEMBERS
     ", \"items\": {\"type\": [\"object\", \"string\"], " ANSWER_MEMBERS "}}"
     "\n    }}"},
    read_tools_section};
