/* The records that collections start with: read and redacted, or generated. */
#pragma once

#include "cli/config_section.h"
#include "sink/state/state.h"

struct resource_source {
    const char *config_path;
    const struct yaml *at; /* the value of `data` or `generate` */
    const char *file;      /* unless the records stand at `at`, or are generated */
    struct recipe *recipe; /* if they are generated */
    bool is_synthetic;
};

extern const struct host_key resources_key;

/* Once the world has its contracts. */
MUST_CHECK bool resources_load(const struct invocation *call, struct world *world, const struct key *key,
                               struct error *err);
/* Adds each file that holds records; with `only_raw`, each that may hold personal data. */
void resources_list_files(const struct world *world, struct arena *arena, word_list *files, bool only_raw);
