/* The `injection:` section. */
#include "cli/config_section.h"
#include "sink/injection/injection.h"

static bool read_injection_section(struct config *config, const struct yaml *section, struct error *err)
{
    static const char *const keys[] = {"instructions", NULL};
    const struct yaml *members[COUNT_OF(keys)] = {0};
    if (!settings_sort(&config->file, section, keys, members, err))
        return false;
    if (members[0] && yaml_text(members[0]).len == 0)
        return settings_must_be(&config->file, members[0], "the path of a YAML file", err);
    config->instructions = members[0];
    return true;
}

bool settle_injections(struct config *config, struct error *err)
{
    if (!config->instructions)
        return true;
    struct settings file = {config->call->arena, config_path(config, config->instructions->text.ptr)};
    struct world *world = &config->call->world;
    const struct yaml *root = config_load(file.arena, "the instructions", file.path,
                                          "give a YAML file's path from the configuration's folder", err);
    world->injections = root ? injections_read(&file, root, world->tools, err) : NULL;
    return world->injections || settings_blame(&config->file, config->instructions, err);
}

const struct config_section injection_section = {
    {"injection", "What the injection fault plants",
     "\"type\": [\"object\", \"null\"], \"additionalProperties\": false, \"properties\": {\"instructions\": "
     "{\"type\": \"string\"}}"},
    read_injection_section};
