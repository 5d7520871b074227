/* The `hosts:` section. */
#include "cli/config_section.h"
#include "cli/live_model.h"

enum { LIVE_MODEL, KEY_ENV, URL, INPUT_PRICE, OUTPUT_PRICE };

const char *const host_keys[] = {
    [LIVE_MODEL] = "live_model",   [KEY_ENV] = "key_env",           [URL] = "url",
    [INPUT_PRICE] = "input_price", [OUTPUT_PRICE] = "output_price", NULL};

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
        if (!config_key_is(member->key->text, host_keys[key]))
            continue;
        const char *wanted = read_value(key, member->type == YAML_TEXT ? member->text : S(""), host);
        if (wanted)
            error_set(err, "'%s' must be %s", host_keys[key], wanted);
        return !wanted || config_blame(config, member->key, err);
    }
    return config_refuse_key(config, member, host_keys, err);
}

bool read_hosts_section(struct config *config, const struct yaml *section, struct error *err)
{
    EACH_YAML (entry, section) {
        if ((entry->type != YAML_MAP && entry->type != YAML_NULL) || strpbrk(entry->key->text.ptr, "/*@ ")) {
            error_set(err, "a host needs its plain name, and then its settings");
            error_hint(err, "write it as 'api.openai.com: {live_model: true}'");
            return config_blame(config, entry->key, err);
        }
        struct live_host *host = list_push(config->call->arena, &config->call->hosts);
        host->name = entry->key->text.ptr;
        if (!config_check_once(config, section, entry, err))
            return false;
        EACH_YAML (member, entry)
            if (!read_setting(config, member, host, err) || !config_check_once(config, entry, member, err))
                return false;
    }
    return true;
}
