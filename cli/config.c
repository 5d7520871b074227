#include "cli/config_section.h"
#include "cli/config_tools.h"
#include "cli/options.h"
#include "core/base/buffer.h"

#include <stdio.h>
#include <sys/stat.h>

const struct option_def config_options[] = {
    {.name = "config",
     .letter = 'c',
     .value = "FILE",
     .type = OPTION_TEXT,
     .field = offsetof(struct config_args, file),
     .help = "Settings, which flags override (default: understudy.yaml, if it is there)"},
    {0},
};

// clang-format off
const struct config_section *const config_sections[] = {
    &(const struct config_section){{"capture"}, read_capture_section},
    &(const struct config_section){{"agent"}, read_agent_section},
    &(const struct config_section){{"redact"}, read_redact_section},
    &(const struct config_section){{"hosts"}, read_hosts_section},
    &webhooks_section,
    &tools_section,
    &accounts_section,
    &faults_section,
    &budgets_section,
    &gates_section,
    &ignore_section,
    &injection_section,
    &weights_section,
    &(const struct config_section){{"monitor"}, read_monitor_section},
    NULL,
};
// clang-format on

const char *config_path(const struct config *config, const char *path)
{
    return settings_path(&config->file, path);
}

static bool read_member(struct config *config, const struct yaml *member, struct error *err)
{
    const char *known[COUNT_OF(config_sections)] = {0};
    for (size_t i = 0; config_sections[i]; i++) {
        known[i] = config_sections[i]->key.name;
        if (!settings_key_is(member->key->text, known[i]))
            continue;
        bool takes_list = config_sections[i]->takes_list;
        if (member->type == (takes_list ? YAML_LIST : YAML_MAP) || member->type == YAML_NULL)
            return config_sections[i]->read(config, member, err);
        error_set(err, "'%s' must hold %s", known[i], takes_list ? "a list" : "keys and values");
        error_hint(err, "write one on each line below it, indented, such as '%s'",
                   takes_list ? "- meta.build" : "port: 8080");
        return settings_blame(&config->file, member->key, err);
    }
    return settings_refuse_key(&config->file, member, known, err);
}

static bool read_root(struct config *config, const struct yaml *root, struct error *err)
{
    if (root->type != YAML_MAP && root->type != YAML_NULL) {
        error_set(err, "the file must hold sections");
        error_hint(err, "write them as in 'capture: {interface: any, port: 8080}'");
        return settings_blame(&config->file, root, err);
    }
    EACH_YAML (member, root)
        if (!read_member(config, member, err) || !settings_check_once(&config->file, root, member, err))
            return false;
    settle_agent_port(config);
    return settle_injections(config, err);
}

const struct yaml *config_load(struct arena *arena, const char *what, const char *path, const char *hint,
                               struct error *err)
{
    AUTO_BUFFER struct buffer text = {0};
    FILE *file = fopen(path, "re");
    if (file)
        text.len = fread(buffer_reserve(&text, YAML_MAX_BYTES + 1), 1, YAML_MAX_BYTES + 1, file);
    bool failed = !file || ferror(file);
    if (failed) {
        error_set_errno(err, "cannot read %s %s", what, path);
        error_hint(err, "%s", hint);
    }
    if (file)
        fclose(file);
    return failed ? NULL : yaml_parse(arena, path, buffer_slice(&text), err);
}

/* A link that leads nowhere counts, so that it is reported. */
static const char *default_path(void)
{
    static const char *const names[] = {"understudy.yaml", "understudy.yml"};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (lstat(names[i], &status) == 0)
            return names[i];
    return NULL;
}

bool config_apply(const struct command *command, struct invocation *call, struct map *given,
                  struct error *err)
{
    struct config_args *args = NULL;
    EACH_OPTION (group, option, command)
        if (option == config_options)
            args = option_field(call, group, option);
    if (args && !args->file)
        args->file = default_path();
    if (!args || !args->file)
        return true;
    call->config_file = args->file;
    struct config config = {{call->arena, args->file}, command, call, given};
    const struct yaml *root = config_load(call->arena, "the configuration", args->file,
                                          "name a YAML file with -c, or use -c /dev/null for none", err);
    call->config = root;
    bool read = root && read_root(&config, root, err);
    size_t cursor = 0;
    for (const struct map_entry *entry; (entry = map_next(&config.filled, &cursor));)
        map_put(given, entry->key, entry->value);
    map_free(&config.filled);
    return read;
}
