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
    /* Refused, since to ignore a rule would be to break it silently. */
    &(const struct config_section){{"budgets"}},
    NULL,
};
// clang-format on

static char fold_key(char c)
{
    return (char)(c == '_' ? '-' : to_lower(c));
}

bool config_key_is(struct slice key, const char *name)
{
    size_t same = 0;
    while (same < key.len && name[same] && fold_key(key.ptr[same]) == fold_key(name[same]))
        same++;
    return same == key.len && !name[same];
}

const char *config_path(const struct config *config, const char *path)
{
    const char *home = getenv("HOME"), *slash = strrchr(config->path, '/');
    if (home && slice_starts_with(slice_of(path), S("~/")))
        return arena_printf(config->call->arena, "%s%s", home, path + 1).ptr;
    if (!slash || path[0] == '/' || strcmp(path, "-") == 0)
        return path;
    return arena_printf(config->call->arena, "%.*s/%s", (int)(slash - config->path), config->path, path).ptr;
}

bool config_blame(const struct config *config, const struct yaml *node, struct error *err)
{
    return fail_while(err, "%s:%zu:%zu", config->path, node->line, node->column);
}

bool config_refuse_key(const struct config *config, const struct yaml *member, const char *const *known,
                       struct error *err)
{
    struct slice key = member->key->text;
    /* Where the space after a colon is missing, the key has swallowed a value, which may be secret. */
    struct suggestion nearest = {.typed = slice_head(key, strcspn(key.ptr, ":= "))};
    for (const char *const *name = known; *name; name++)
        suggestion_consider(&nearest, *name);
    error_set(err, "unknown key '%.*s%s'", FMT(nearest.typed), nearest.typed.len < key.len ? "..." : "");
    if (nearest.name)
        error_hint(err, "did you mean '%s: '?", nearest.name);
    else
        error_hint(err, "the keys here are %s", list_choices(config->call->arena, known));
    return config_blame(config, member->key, err);
}

bool config_check_once(const struct config *config, const struct yaml *map, const struct yaml *member,
                       struct error *err)
{
    for (const struct yaml *earlier = map->first; earlier != member; earlier = earlier->next) {
        if (config_key_is(member->key->text, earlier->key->text.ptr)) {
            error_set(err, "'%s' is already given on line %zu", member->key->text.ptr, earlier->key->line);
            error_hint(err, "keep one of the two");
            return config_blame(config, member->key, err);
        }
    }
    return true;
}

static bool read_member(struct config *config, const struct yaml *member, struct error *err)
{
    const char *known[COUNT_OF(config_sections)] = {0};
    for (size_t i = 0; config_sections[i]; i++) {
        known[i] = config_sections[i]->key.name;
        if (!config_key_is(member->key->text, known[i]))
            continue;
        if (!config_sections[i]->read) {
            error_set(err, "the section '%s' is not supported by this version", known[i]);
            error_hint(err, "remove it: nothing in it would take effect");
        } else if (member->type == YAML_MAP || member->type == YAML_NULL) {
            return config_sections[i]->read(config, member, err);
        } else {
            error_set(err, "'%s' must hold keys and values", known[i]);
            error_hint(err, "write one on each line below it, indented, such as 'port: 8080'");
        }
        return config_blame(config, member->key, err);
    }
    return config_refuse_key(config, member, known, err);
}

static bool read_root(struct config *config, const struct yaml *root, struct error *err)
{
    if (root->type != YAML_MAP && root->type != YAML_NULL) {
        error_set(err, "the file must hold sections");
        error_hint(err, "write them as in 'capture: {interface: any, port: 8080}'");
        return config_blame(config, root, err);
    }
    EACH_YAML (member, root)
        if (!read_member(config, member, err) || !config_check_once(config, root, member, err))
            return false;
    settle_agent_port(config);
    return true;
}

static const struct yaml *load(struct arena *arena, const char *path, struct error *err)
{
    AUTO_BUFFER struct buffer text = {0};
    FILE *file = fopen(path, "re");
    if (file)
        text.len = fread(buffer_reserve(&text, YAML_MAX_BYTES + 1), 1, YAML_MAX_BYTES + 1, file);
    bool failed = !file || ferror(file);
    if (failed) {
        error_set_errno(err, "cannot read the configuration %s", path);
        error_hint(err, "name a YAML file with -c, or use -c /dev/null for none");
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
    struct config config = {args->file, command, call, given};
    const struct yaml *root = load(call->arena, args->file, err);
    bool read = root && read_root(&config, root, err);
    size_t cursor = 0;
    for (const struct map_entry *entry; (entry = map_next(&config.filled, &cursor));)
        map_put(given, entry->key, entry->value);
    map_free(&config.filled);
    return read;
}
