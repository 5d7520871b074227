/* What there is to play in a folder of scenarios. */
#pragma once

#include "cli/command.h"

struct folder_listing {
    word_list scenarios, fixtures;
    word_list others; /* YAML that is neither a scenario, a contract nor the configuration */
};

bool has_yaml_name(const char *path);
/*
 * In the order of their paths. Scenarios are sought in subfolders too, and fixtures in the folder itself and
 * beside any scenario.
 */
MUST_CHECK bool folder_list(struct arena *arena, const char *folder, struct folder_listing *listing,
                            struct error *err);
