/* The `webhooks:` section. */
#include "cli/config_section.h"
#include "core/wire/http1_write.h"
#include "replay/webhooks/webhooks.h"

enum { TOOL, MATCH, PATH, HEADERS, BODY, SIGN, ALSO_RECORDED };

static const char *const keys[] = {[TOOL] = "tool",
                                   [MATCH] = "match",
                                   [PATH] = "path",
                                   [HEADERS] = "headers",
                                   [BODY] = "body",
                                   [SIGN] = "sign",
                                   [ALSO_RECORDED] = "also_recorded",
                                   NULL};

static bool refuse(const struct config *config, const struct yaml *node, const char *cause, struct error *err)
{
    error_set(err, "%s", cause);
    error_hint(err, "write it as 'refunded: {tool: refund, path: /hooks, body: {data: \"{{answer}}\"}, "
                    "sign: stripe=whsec_test}'");
    return settings_blame(&config->file, node, err);
}

static bool check_templates(const struct config *config, const struct yaml *node, struct error *err)
{
    if (!template_check(node->text, err))
        return settings_blame(&config->file, node, err);
    EACH_YAML (child, node)
        if (!check_templates(config, child, err))
            return false;
    return true;
}

static bool read_headers(struct config *config, const struct yaml *map, struct webhook *webhook,
                         struct error *err)
{
    if (map->type != YAML_MAP)
        return refuse(config, map, "'headers' must hold names and values", err);
    EACH_YAML (member, map) {
        struct header *header = list_push(config->call->arena, &webhook->headers);
        *header = (struct header){member->key->text, member->text};
        if (member->type != YAML_TEXT || !header_is_sendable(header))
            return refuse(config, member->key,
                          "a header needs one line, and cannot set host, length or coding", err);
    }
    return check_templates(config, map, err);
}

static bool read_text(struct config *config, int key, const struct yaml *member, struct webhook *webhook,
                      struct error *err)
{
    struct arena *arena = config->call->arena;
    struct slice text = member->text;
    if (member->type != YAML_TEXT || !text.len)
        return refuse(config, member->key, arena_printf(arena, "'%s' needs one value", keys[key]).ptr, err);
    switch (key) {
    case TOOL:
        webhook->tool = text;
        return true;
    case MATCH:
        webhook->pattern = arena_new(arena, struct request_pattern);
        return request_pattern_parse(text, webhook->pattern, err) ||
               settings_blame(&config->file, member, err);
    case PATH:
        webhook->path = text;
        return (text.ptr[0] == '/' && !strpbrk(text.ptr, "{ \t\r\n")) ||
               refuse(config, member, "'path' must be a plain path of the agent, starting with a slash", err);
    case SIGN:
        webhook->sign = text;
        return !slice_contains(text, S("=")) || signers_add(arena, &webhook->signers, text, err) ||
               fail_while(err, "%s:%zu:%zu: 'sign' is read as --sign is", config->file.path, member->line,
                          member->column);
    default:
        webhook->also_recorded = slice_is_one_of(text, "true yes on");
        return webhook->also_recorded || slice_is_one_of(text, "false no off") ||
               refuse(config, member, "'also_recorded' must be true or false", err);
    }
}

static bool read_member(struct config *config, const struct yaml *member, struct webhook *webhook,
                        struct error *err)
{
    int key = 0;
    while (keys[key] && !settings_key_is(member->key->text, keys[key]))
        key++;
    if (!keys[key])
        return settings_refuse_key(&config->file, member, keys, err);
    if (key == HEADERS)
        return read_headers(config, member, webhook, err);
    if (key != BODY)
        return read_text(config, key, member, webhook, err);
    webhook->body = member;
    if (member->type != YAML_MAP && member->type != YAML_LIST && !template_is_lone(member->text))
        return refuse(config, member->key, "'body' must be a map, a list or one placeholder", err);
    return check_templates(config, member, err);
}

static bool read_webhooks(struct config *config, const struct yaml *section, struct error *err)
{
    struct webhooks *webhooks = config->call->world.webhooks =
        arena_new(config->call->arena, struct webhooks);
    EACH_YAML (entry, section) {
        struct webhook *webhook = list_push(config->call->arena, &webhooks->list);
        webhook->name = entry->key->text;
        if (entry->type != YAML_MAP || !header_is_sendable(&(struct header){S("name"), webhook->name}))
            return refuse(config, entry->key, "a webhook needs its name, and then its settings", err);
        EACH_YAML (member, entry)
            if (!settings_check_once(&config->file, entry, member, err) ||
                !read_member(config, member, webhook, err))
                return false;
        if (!webhook->tool.len == !webhook->pattern)
            return refuse(config, entry->key, "a webhook needs either 'tool' or 'match'", err);
        if (!webhook->path.len || !webhook->body)
            return refuse(config, entry->key, "a webhook needs 'path' and 'body'", err);
    }
    return true;
}

const struct config_section webhooks_section = {
    {"webhooks", "What is delivered to the agent after an action of its own",
     "\"type\": [\"object\", \"null\"], \"additionalProperties\": {\"type\": \"object\", "
     "\"additionalProperties\": false, \"required\": [\"path\", \"body\"], \"properties\": {"
     "\"tool\": {\"type\": \"string\"}, \"match\": {\"type\": \"string\"}, \"path\": {\"type\": \"string\"}, "
     "\"headers\": {\"type\": \"object\"}, \"body\": {\"type\": [\"object\", \"array\", \"string\"]}, "
     "\"sign\": {\"type\": \"string\"}, \"also_recorded\": {\"type\": [\"boolean\", \"string\"]}}}"},
    read_webhooks};
