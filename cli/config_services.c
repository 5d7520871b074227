/* `services` and `setup`, in the section `agent`. */
#include "cli/config_section.h"
#include "cli/options.h"
#include "cli/replaying.h"

enum { MAX_ENTRIES = 32 };

static bool refuse(const struct config *config, const struct yaml *node, const char *cause, bool is_setup,
                   struct error *err)
{
    error_set(err, "%s", cause);
    error_hint(err, "write it as %s",
               is_setup ? "setup: [[npm, run, migrate], sh seed.sh]"
                        : "services: [[redis-server], {command: [sh, database.sh], port: 5432}]");
    return settings_blame(&config->file, node, err);
}

static bool read_service_map(const struct config *config, const struct yaml *map, struct service *service,
                             struct error *err)
{
    static const char *const known[] = {"command", "port", "ready", NULL};
    EACH_YAML (member, map) {
        struct slice key = member->key->text;
        bool read = settings_key_is(key, "command")
                        ? config_read_words(config, member, &service->command, err)
                    : settings_key_is(key, "ready") ? config_read_words(config, member, &service->ready, err)
                    : settings_key_is(key, "port")  ? config_read_port(config, member, &service->port, err)
                                                    : settings_refuse_key(&config->file, member, known, err);
        if (!read || !settings_check_once(&config->file, map, member, err))
            return false;
    }
    return service->command || refuse(config, map, "this service has no 'command'", false, err);
}

static bool read_entry(const struct config *config, const struct yaml *entry, struct service *service,
                       struct error *err)
{
    if (entry->type == YAML_MAP && !service->is_setup)
        return read_service_map(config, entry, service, err);
    return config_read_words(config, entry, &service->command, err);
}

static struct replaying_args *args_of(const struct config *config)
{
    EACH_OPTION (group, option, config->command)
        if (option == replaying_options)
            return (void *)((char *)config->call->args + group->offset);
    return NULL;
}

bool read_services(struct config *config, const struct yaml *member, struct error *err)
{
    bool is_setup = settings_key_is(member->key->text, "setup");
    if (member->type == YAML_MAP)
        return refuse(config, member, "a list of commands is needed here", is_setup, err);
    service_list list = {0};
    const struct yaml *lone = member->type == YAML_TEXT ? member : NULL;
    for (const struct yaml *entry = lone ? lone : member->first; entry; entry = lone ? NULL : entry->next) {
        if (list.count == MAX_ENTRIES)
            return refuse(config, entry, "more than 32 commands are listed", is_setup, err);
        struct service *service = list_push(config->call->arena, &list);
        *service = (struct service){.is_setup = is_setup};
        if (!read_entry(config, entry, service, err))
            return false;
    }
    struct replaying_args *args = args_of(config);
    if (args)
        *(is_setup ? &args->setup : &args->services) = list;
    return true;
}
