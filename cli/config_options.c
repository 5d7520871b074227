/* The sections whose keys are option rows: `capture`, `agent` and `monitor`. */
#include "cli/capturing.h"
#include "cli/config_section.h"
#include "cli/monitor.h"
#include "cli/options.h"
#include "cli/replaying.h"
#include "cli/signing.h"
#include "replay/scenario/scenario.h"

#include <unistd.h>

/* Room for a field of any option type, where a value that the command does not use is checked. */
union unused_field {
    word_list words;
    uint64_t number;
};

/* NULL if the command does not have this row. */
static void *field_of_row(const struct config *config, const struct option_def *row)
{
    EACH_OPTION (group, option, config->command)
        if (option == row)
            return option_field(config->call, group, option);
    return NULL;
}

static bool is_flagged(const struct config *config, const char *name)
{
    return map_get(config->flags, slice_of(name));
}

static bool is_source(const char *name)
{
    return slice_is_one_of(slice_of(name), "interface read listen");
}

/* Traffic has one source, so a flag for any replaces whichever is configured. */
static bool is_overridden(const struct config *config, const struct option_def *row)
{
    for (const struct option_def *other = capturing_options; is_source(row->name) && other->name; other++)
        if (is_source(other->name) && is_flagged(config, other->name))
            return true;
    return is_flagged(config, row->name);
}

const char *config_pair_separator(const struct option_def *row)
{
    if (row->type != OPTION_TEXTS || !row->value ||
        !(strstr(row->value, "VALUE") || strstr(row->value, "SECRET")))
        return NULL;
    return strchr(row->value, '=') ? "=" : strchr(row->value, ':') ? ": " : NULL;
}

static bool refuse_value(const struct config *config, const struct option_def *row, const struct yaml *value,
                         const char *wanted, struct error *err)
{
    error_set(err, "'%s' takes %s", row->name, wanted);
    error_hint(err, "%s", row->help);
    return settings_blame(&config->file, value, err);
}

static bool set_scalar(const struct config *config, const struct option_def *row, void *field,
                       const struct yaml *value, struct error *err)
{
    if (value->type != YAML_TEXT || value->text.len == 0)
        return refuse_value(config, row, value, value->first ? "a single value here" : "a value", err);
    if (row->type == OPTION_FLAG) {
        *(bool *)field = slice_is_one_of(value->text, "true yes on");
        return *(bool *)field || slice_is_one_of(value->text, "false no off") ||
               refuse_value(config, row, value, "true or false", err);
    }
    bool is_path = slice_is_one_of(slice_of(row->value), "FILE PATH DIR FOLDER") ||
                   (strcmp(row->name, "sign") == 0 && names_signing_key(value->text.ptr));
    const char *wanted = option_set(config->call->arena, row, field,
                                    is_path ? config_path(config, value->text.ptr) : value->text.ptr);
    return !wanted || refuse_value(config, row, value, wanted, err);
}

static bool set_row(const struct config *config, const struct option_def *row, void *field,
                    const struct yaml *value, struct error *err)
{
    const char *separator = config_pair_separator(row);
    if (!(row->type == OPTION_TEXTS && value->type == YAML_LIST) && !(separator && value->type == YAML_MAP))
        return set_scalar(config, row, field, value, err);
    struct arena *arena = config->call->arena;
    EACH_YAML (item, value) {
        struct yaml joined = *item;
        if (item->key && (item->type == YAML_TEXT || item->type == YAML_NULL)) {
            joined.type = YAML_TEXT;
            joined.text = arena_printf(arena, "%s%s%s", item->key->text.ptr, separator, item->text.ptr);
        }
        if (!set_scalar(config, row, field, &joined, err))
            return false;
    }
    return true;
}

/* One --env leaves the other configured variables alone. */
static void merge_pairs(struct arena *arena, word_list *flagged, word_list configured, const char *separator)
{
    word_list all = {0};
    EACH (pair, configured) {
        struct slice name = slice_at(*pair, strcspn(*pair, separator) + 1);
        bool replaced = false;
        EACH (flag, *flagged)
            replaced |= separator[0] == ':' ? slice_starts_with_nocase(slice_of(*flag), name)
                                            : slice_starts_with(slice_of(*flag), name);
        if (!replaced)
            *list_push(arena, &all) = *pair;
    }
    EACH (flag, *flagged)
        *list_push(arena, &all) = *flag;
    *flagged = all;
}

static bool apply_row(struct config *config, const struct option_def *row, const struct yaml *value,
                      struct error *err)
{
    void *field = field_of_row(config, row);
    if (field && !is_overridden(config, row)) {
        map_put(&config->filled, slice_of(row->name), field);
        return set_row(config, row, field, value, err);
    }
    union unused_field unused = {0};
    if (!set_row(config, row, &unused, value, err))
        return false;
    if (field && config_pair_separator(row))
        merge_pairs(config->call->arena, field, unused.words, config_pair_separator(row));
    return true;
}

/* An option that may be repeated also goes by its plural. */
static const struct option_def *find_row(const struct option_def *rows, struct slice key)
{
    struct slice singular = slice_head(key, key.len - slice_ends_with_nocase(key, S("s")));
    for (const struct option_def *row = rows; row->name; row++)
        if (settings_key_is(key, row->name) ||
            (row->type == OPTION_TEXTS && settings_key_is(singular, row->name)))
            return row;
    return NULL;
}

/* `others` are the section's keys that are no rows, for the hint. */
static bool read_row(struct config *config, const struct option_def *rows, const char *others,
                     const struct yaml *member, struct error *err)
{
    const struct option_def *found = find_row(rows, member->key->text);
    if (found)
        return apply_row(config, found, member, err);
    struct arena *arena = config->call->arena;
    word_list known = {0};
    for (struct slice rest = slice_of(others); rest.len;)
        *list_push(arena, &known) = arena_copy(arena, slice_cut(&rest, ' ')).ptr;
    for (const struct option_def *row = rows; row->name; row++)
        *list_push(arena, &known) = row->name;
    *list_push(arena, &known) = NULL;
    return settings_refuse_key(&config->file, member, known.items, err);
}

bool config_read_port(const struct config *config, const struct yaml *value, uint16_t *port,
                      struct error *err)
{
    static const struct option_def row = {
        .name = "port", .type = OPTION_PORT, .help = "The port that the agent listens on"};
    return set_scalar(config, &row, port, value, err);
}

bool read_capture_section(struct config *config, const struct yaml *section, struct error *err)
{
    EACH_YAML (member, section) {
        if (!read_row(config, capturing_options, "", member, err) ||
            !settings_check_once(&config->file, section, member, err))
            return false;
        if (settings_key_is(member->key->text, "port") &&
            !config_read_port(config, member, &config->capture_port, err))
            return false;
    }
    return true;
}

bool read_monitor_section(struct config *config, const struct yaml *section, struct error *err)
{
    EACH_YAML (member, section) {
        if (find_row(notify_options, member->key->text)) {
            error_set(err, "a webhook's URL is a credential, and does not belong in the configuration");
            error_hint(err, "put it in the variable UNDERSTUDY_NOTIFY");
            return settings_blame(&config->file, member->key, err);
        }
        if (!read_row(config, monitor_options, "", member, err) ||
            !settings_check_once(&config->file, section, member, err))
            return false;
    }
    return true;
}

/* Only the file system can tell the path "agent.mjs" from the argument "app.main". */
static char *command_word(const struct config *config, struct slice text)
{
    char *word = memcpy(arena_alloc(config->call->arena, text.len + 1), text.ptr, text.len);
    const char *path = config_path(config, word);
    if (path == word || !strpbrk(word, "./") || access(path, F_OK) != 0)
        return word;
    return memcpy(arena_bytes(config->call->arena, strlen(path) + 1), path, strlen(path) + 1);
}

bool config_read_words(const struct config *config, const struct yaml *value, char *const **command,
                       struct error *err)
{
    struct arena *arena = config->call->arena;
    LIST(char *) words = {0};
    /* No shell reads it, so a line that would need one is refused. */
    bool valid = value->type == YAML_LIST ||
                 (value->type == YAML_TEXT && !strpbrk(value->text.ptr, "\"'\\$&|;<>*`\n"));
    for (struct slice rest = value->text; rest.len; rest = slice_trim(rest))
        *list_push(arena, &words) = command_word(config, slice_cut(&rest, ' '));
    EACH_YAML (word, value) {
        valid &= word->type == YAML_TEXT;
        *list_push(arena, &words) = command_word(config, word->text);
    }
    if (!valid || words.count == 0) {
        error_set(err, "'command' takes a list of words");
        error_hint(err, "write it as [node, agent.mjs], or as [sh, -c, \"...\"] if it needs a shell");
        return settings_blame(&config->file, value, err);
    }
    *list_push(arena, &words) = NULL;
    *command = words.items;
    return true;
}

static bool read_command(struct config *config, const struct yaml *value, struct error *err)
{
    char *const *command = NULL;
    if (!config_read_words(config, value, &command, err))
        return false;
    if (config->command->takes_agent_command && !config->call->agent_command)
        config->call->agent_command = command;
    return true;
}

static bool read_agent_member(struct config *config, const struct yaml *member, struct error *err)
{
    struct slice key = member->key->text;
    if (settings_key_is(key, "command"))
        return read_command(config, member, err);
    if (settings_key_is(key, "port"))
        return config_read_port(config, member, &config->agent_port, err);
    if (settings_key_is(key, "services") || settings_key_is(key, "setup"))
        return read_services(config, member, err);
    if (find_row(label_options, key) && !apply_row(config, label_options, member, err))
        return false;
    if (settings_key_is(key, "talk"))
        return talk_configure(&config->file, member, &config->call->world, err);
    return read_row(config, replaying_options, "command port services setup talk", member, err);
}

bool read_agent_section(struct config *config, const struct yaml *section, struct error *err)
{
    EACH_YAML (member, section)
        if (!read_agent_member(config, member, err) ||
            !settings_check_once(&config->file, section, member, err))
            return false;
    return true;
}

/* A command that captures too calls it --agent-port. Unless told otherwise, it is production's port. */
void settle_agent_port(struct config *config)
{
    bool captures = field_of_row(config, capturing_options);
    uint16_t port = config->agent_port || captures ? config->agent_port : config->capture_port;
    EACH_OPTION (group, option, config->command)
        if (port && strcmp(option->name, captures ? "agent-port" : "port") == 0 &&
            !is_flagged(config, option->name))
            *(uint16_t *)option_field(config->call, group, option) = port;
}
