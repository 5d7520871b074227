/* The scenarios that some paths name, all read and checked, and the fixtures that are to be played with them.
 */
#pragma once

#include "cli/inputs.h"

struct listed_scenario {
    const char *path;
    struct slice id;
    struct agent_case *c; /* NULL once it is taken */
};

struct scenario_set {
    LIST(struct listed_scenario) list;
    word_list fixtures; /* files, and folders that hold no scenario */
    word_list files;    /* the paths, and all that their scenarios name */
};

MUST_CHECK bool scenario_set_load(struct scenario_set *set, struct arena *arena, word_list paths,
                                  const struct scenario_use *use, struct error *err);
void scenario_set_free(struct scenario_set *set);
