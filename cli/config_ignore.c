/* The `ignore:` section. */
#include "cli/config_section.h"
#include "sink/ignore/ignore.h"

enum { FIELD, IN, HOST, TOOL };
enum { MAX_RULES = 1000 };

static const char *const rule_keys[] = {"field", "in", "host", "tool", NULL};

static bool read_places(const struct settings *file, const struct yaml *value, unsigned *places,
                        struct error *err)
{
    EACH_SETTING (item, value) {
        int place = slice_equal_nocase(yaml_text(item), S("actions"))
                        ? IGNORE_CALLS
                        : name_index(ignore_place_names, yaml_text(item));
        if (place < 0)
            return settings_must_be(file, item, "calls, prompts or replies", err);
        *places |= 1U << place;
    }
    *places = *places ? *places : ~0U;
    return true;
}

static bool read_scope(const struct settings *file, const struct yaml **members, struct ignore_rule *rule,
                       struct error *err)
{
    if (!read_places(file, members[IN], &rule->places, err) ||
        !settings_text(file, members[HOST], &rule->host, err) ||
        !settings_text(file, members[TOOL], &rule->tool, err))
        return false;
    if (members[HOST] && (rule->host.len == 0 || slice_contains(rule->host, S("/"))))
        return settings_must_be(file, members[HOST], "a host's name, such as shop.test", err);
    if (members[TOOL] && !request_pattern_parse(rule->tool, &rule->pattern, err))
        return settings_blame(file, members[TOOL], err);
    if (rule->places == 1U << IGNORE_REPLIES && (members[HOST] || members[TOOL]))
        return settings_must_be(file, members[IN],
                                "calls or prompts beside a host or a tool, since a reply has neither", err);
    return true;
}

static bool read_rule(struct config *config, const struct yaml *entry, struct ignores *ignores,
                      struct error *err)
{
    const struct settings *file = &config->file;
    const struct yaml *members[COUNT_OF(rule_keys)] = {[FIELD] = entry->type == YAML_MAP ? NULL : entry};
    struct ignore_rule rule = {0};
    if ((entry->type == YAML_MAP && !settings_sort(file, entry, rule_keys, members, err)) ||
        !read_scope(file, members, &rule, err))
        return false;
    if (!settings_first(members[FIELD]))
        return settings_must_be(
            file, entry, "a field's path, or a map with `field`: without one it would ignore everything",
            err);
    EACH_SETTING (path, members[FIELD]) {
        if (!settings_text(file, path, &rule.field, err))
            return false;
        rule.field = slice_trim(rule.field);
        if (!field_path_check(rule.field, err))
            return settings_blame(file, path, err);
        if (ignores->rules.count == MAX_RULES) {
            error_set(err, "at most %d fields can be ignored", MAX_RULES);
            return settings_blame(file, path, err);
        }
        *list_push(config->call->arena, &ignores->rules) = rule;
    }
    return true;
}

static bool read_ignore_section(struct config *config, const struct yaml *section, struct error *err)
{
    struct ignores *ignores = config->call->world.ignores = arena_new(config->call->arena, struct ignores);
    EACH_SETTING (entry, section)
        if (!read_rule(config, entry, ignores, err))
            return false;
    return true;
}

const struct config_section ignore_section = {
    {"ignore", "Fields whose values are noise, and no difference",
     "\"type\": [\"array\", \"null\"], \"items\": {\"type\": [\"string\", \"object\"], "
     "\"additionalProperties\": false, \"required\": [\"field\"], \"properties\": {"
     "\"field\": {\"type\": [\"string\", \"array\"]}, \"in\": {\"type\": [\"string\", \"array\"]}, "
     "\"host\": {\"type\": \"string\"}, \"tool\": {\"type\": \"string\"}}}"},
    read_ignore_section,
    .takes_list = true};
