/* What the reader of one section of the configuration works with. */
#pragma once

#include "cli/config.h"
#include "core/base/settings.h"

struct config {
    struct settings file;
    const struct command *command;
    struct invocation *call;
    const struct map *flags; /* the options on the command line, by name */
    struct map filled;       /* those that the file has set */
    uint16_t capture_port, agent_port;
    const struct yaml *instructions; /* names their file, or is NULL */
};

/* `section` is a map. A reader checks all of it, whether or not the command uses it. */
typedef bool read_section(struct config *config, const struct yaml *section, struct error *err);

/* A key that is no option row. */
struct config_key {
    const char *name, *help;
    const char *shape; /* the members of its JSON Schema */
};

/* A section that brings its own schema. `read` gets a map or a null. */
struct config_section {
    struct config_key key;
    read_section *read;
    bool takes_list; /* in place of the map */
};

/* A key of a host's entry that describes the world. `read` gets its member. */
struct host_key {
    struct config_key key;
    bool (*read)(struct config *config, const struct yaml *member, struct world_host *host,
                 struct error *err);
};

/* Each ends in NULL. */
extern const struct config_section *const config_sections[];
extern const struct host_key *const world_host_keys[];

extern const struct config_section budgets_section, faults_section, gates_section, ignore_section,
    injection_section, webhooks_section, weights_section;

read_section read_hosts_section, read_capture_section, read_agent_section, read_redact_section,
    read_monitor_section;
/* `member` is the agent's `services` or `setup`. */
MUST_CHECK bool read_services(struct config *config, const struct yaml *member, struct error *err);
/* A command, as a list or as one line. It ends in NULL. */
MUST_CHECK bool config_read_words(const struct config *config, const struct yaml *value,
                                  char *const **command, struct error *err);
MUST_CHECK bool config_read_port(const struct config *config, const struct yaml *value, uint16_t *port,
                                 struct error *err);
/* Once every section is read. */
void settle_agent_port(struct config *config);
MUST_CHECK bool settle_injections(struct config *config, struct error *err);

/* `what` and `hint` are for the error if the file cannot be read. */
const struct yaml *config_load(struct arena *arena, const char *what, const char *path, const char *hint,
                               struct error *err);

/* What parts a name from its value, in an option such as --env NAME=VALUE; else NULL. */
const char *config_pair_separator(const struct option_def *row);
/* A path in the file, as seen from the working directory. */
const char *config_path(const struct config *config, const char *path);
