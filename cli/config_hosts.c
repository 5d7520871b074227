/* The `hosts:` section. */
#include "cli/config_section.h"
#include "cli/config_tenant.h"
#include "cli/live_model.h"
#include "cli/resources.h"

enum { LIVE_MODEL, KEY_ENV, URL, INPUT_PRICE, OUTPUT_PRICE };

static const char *const host_keys[] = {
    [LIVE_MODEL] = "live_model",   [KEY_ENV] = "key_env",           [URL] = "url",
    [INPUT_PRICE] = "input_price", [OUTPUT_PRICE] = "output_price", NULL};

static bool read_openapi(struct config *config, const struct yaml *member, struct world_host *host,
                         struct error *err)
{
    if (member->type != YAML_TEXT || member->text.len == 0) {
        error_set(err, "'openapi' must be the path of a JSON or YAML file");
        return settings_blame(&config->file, member->key, err);
    }
    host->openapi = config_path(config, member->text.ptr);
    return true;
}

static const struct host_key openapi_key = {
    {"openapi", "The host's contract: an OpenAPI 3 or Swagger 2 file", "\"type\": \"string\""}, read_openapi};

// clang-format off
const struct host_key *const world_host_keys[] = {
    &openapi_key,
    &resources_key,
    TENANT_KEYS,
    NULL,
};
// clang-format on

/* A host that has only settings for a model needs no entry, and so can fall under a contract for any host. */
static struct world_host *world_entry(struct config *config, const char *name)
{
    struct world *world = &config->call->world;
    EACH (host, world->hosts)
        if (host->name == name)
            return host;
    struct world_host *host = list_push(config->call->arena, &world->hosts);
    host->name = name;
    return host;
}

static bool is_variable_name(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!is_alnum(text.ptr[i]) && text.ptr[i] != '_')
            return false;
    return text.len > 0;
}

/* Returns what the value should have been, or NULL. */
static const char *read_value(int key, struct slice text, struct live_host *host)
{
    switch (key) {
    case LIVE_MODEL:
        host->live_model = slice_is_one_of(text, "true yes on");
        return host->live_model || slice_is_one_of(text, "false no off") ? NULL : "true or false";
    case KEY_ENV:
        host->key_env = text.ptr;
        return is_variable_name(text)
                   ? NULL
                   : "the name of a variable, such as OPENAI_API_KEY, and not the key itself";
    case URL:
        host->url = text.ptr;
        return text.len ? NULL : "a URL";
    default:
        return parse_money(text, key == INPUT_PRICE ? &host->input_price : &host->output_price)
                   ? NULL
                   : "the price of a million tokens, such as 2.5";
    }
}

static bool read_setting(struct config *config, const struct yaml *member, struct live_host *host,
                         struct error *err)
{
    for (int key = 0; host_keys[key]; key++) {
        if (!settings_key_is(member->key->text, host_keys[key]))
            continue;
        const char *wanted = read_value(key, member->type == YAML_TEXT ? member->text : S(""), host);
        if (wanted)
            error_set(err, "'%s' must be %s", host_keys[key], wanted);
        return !wanted || settings_blame(&config->file, member->key, err);
    }
    const char *known[COUNT_OF(host_keys) + COUNT_OF(world_host_keys)] = {0};
    memcpy(known, host_keys, sizeof(host_keys));
    for (size_t i = 0; world_host_keys[i]; i++) {
        known[COUNT_OF(host_keys) - 1 + i] = world_host_keys[i]->key.name;
        if (settings_key_is(member->key->text, world_host_keys[i]->key.name))
            return world_host_keys[i]->read(config, member, world_entry(config, host->name), err);
    }
    return settings_refuse_key(&config->file, member, known, err);
}

bool read_hosts_section(struct config *config, const struct yaml *section, struct error *err)
{
    EACH_YAML (entry, section) {
        if ((entry->type != YAML_MAP && entry->type != YAML_NULL) || strpbrk(entry->key->text.ptr, "/*@ ")) {
            error_set(err, "a host needs its plain name, and then its settings");
            error_hint(err, "write it as 'api.openai.com: {live_model: true}'");
            return settings_blame(&config->file, entry->key, err);
        }
        struct live_host *host = list_push(config->call->arena, &config->call->hosts);
        host->name = entry->key->text.ptr;
        if (!settings_check_once(&config->file, section, entry, err))
            return false;
        EACH_YAML (member, entry)
            if (!read_setting(config, member, host, err) ||
                !settings_check_once(&config->file, entry, member, err))
                return false;
    }
    return true;
}
