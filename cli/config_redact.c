/* The `redact:` section: docs/privacy-rules.md. */
#include "cli/config_section.h"
#include "redact/redact.h"

static bool refuse(const struct config *config, const struct yaml *node, const char *cause,
                   const char *example, struct error *err)
{
    error_set(err, "%s", cause);
    error_hint(err, "write it as in %s", example);
    return settings_blame(&config->file, node->key ? node->key : node, err);
}

/* The index of the member's key among `known`, which ends in NULL; or -1. */
static int key_index(const struct config *config, const struct yaml *map, const struct yaml *member,
                     const char *const *known, struct error *err)
{
    for (int i = 0; known[i]; i++)
        if (settings_key_is(member->key->text, known[i]))
            return settings_check_once(&config->file, map, member, err) ? i : -1;
    settings_refuse_key(&config->file, member, known, err);
    return -1;
}

static bool read_rule(const struct config *config, enum rule_type type, const struct yaml *rule,
                      struct error *err)
{
    static const char *const keys[] = {"action", "host", "url", NULL};
    static const char example[] = "'notes: mask' or 'notes: {action: mask, host: crm.acme.test}'";
    struct rule_text text = {type, rule->key->text, rule->text};
    struct slice *values[] = {&text.action, &text.host, &text.url};
    if (rule->type != YAML_TEXT && rule->type != YAML_MAP)
        return refuse(config, rule, "the rule needs one action", example, err);
    EACH_YAML (member, rule) {
        int index = key_index(config, rule, member, keys, err);
        if (index < 0)
            return false;
        if (member->type != YAML_TEXT)
            return refuse(config, member, "this takes one value", example, err);
        *values[index] = member->text;
    }
    return rules_add(config->call->rules, &text, err) || settings_blame(&config->file, rule->key, err);
}

static bool read_rules(const struct config *config, enum rule_type type, const struct yaml *map,
                       struct error *err)
{
    static const char *const examples[] = {
        [RULE_FIELD] = "\"fields: {member_no: id}\"",
        [RULE_PATH] = "\"paths: {'$.customer.notes': drop}\"",
        [RULE_PATTERN] = "\"patterns: {'MEM-\\d+': id}\"",
    };
    if (map->type != YAML_MAP)
        return refuse(config, map, "each rule here needs its action", examples[type], err);
    EACH_YAML (rule, map)
        if (!read_rule(config, type, rule, err))
            return false;
    return true;
}

static bool read_kept_value(const struct config *config, const struct yaml *value, struct error *err)
{
    if (value->type != YAML_TEXT)
        return refuse(config, value, "'keep' takes values", "'keep: [Acme Air, help@acme.test]'", err);
    return rules_keep(config->call->rules, value->text, err) || settings_blame(&config->file, value, err);
}

static bool read_keep(const struct config *config, const struct yaml *keep, struct error *err)
{
    if (keep->type != YAML_LIST)
        return read_kept_value(config, keep, err);
    EACH_YAML (value, keep)
        if (!read_kept_value(config, value, err))
            return false;
    return true;
}

static bool read_scope(const struct config *config, const struct yaml *scope, struct error *err)
{
    struct slice word = slice_trim(scope->text);
    if (!slice_is_one_of(word, "key case"))
        return refuse(config, scope, "'scope' is 'key' or 'case'", "'scope: case'", err);
    if (slice_is_one_of(word, "case"))
        rules_scope_to_case(config->call->rules);
    return true;
}

bool read_redact_section(struct config *config, const struct yaml *section, struct error *err)
{
    enum { KEEP = RULE_PATTERN + 1, SCOPE };
    static const char *const keys[] = {
        [RULE_FIELD] = "fields", [RULE_PATH] = "paths", [RULE_PATTERN] = "patterns",
        [KEEP] = "keep",         [SCOPE] = "scope",     NULL};
    if (section->first && !config->call->rules)
        config->call->rules = rules_new();
    EACH_YAML (member, section) {
        int index = key_index(config, section, member, keys, err);
        if (index < 0)
            return false;
        if (member->type == YAML_NULL)
            continue;
        if (!(index == SCOPE  ? read_scope(config, member, err)
              : index == KEEP ? read_keep(config, member, err)
                              : read_rules(config, (enum rule_type)index, member, err)))
            return false;
    }
    return true;
}
