/* The cases of fixtures, scenarios and folders, one after another, narrowed to chosen ids if there are any.
 */
#pragma once

#include "cli/command.h"
#include "core/store/store.h"

struct input {
    const char *path;
    struct store_reader *reader; /* NULL for a scenario */
    struct agent_case *scenario; /* until it is taken */
};

/* Set before inputs_open(). */
struct scenario_use {
    bool are_taken;
    const struct world *world; /* may be NULL */
    bool refuses_raw;          /* a base that is not redacted */
    bool tells_of_others;      /* says which YAML files of a folder were not taken for scenarios */
};

struct inputs {
    struct scenario_use scenarios;
    word_list files; /* the paths given, and all that their scenarios name */
    LIST(struct input) list;
    size_t current;
};

#define AUTO_INPUTS AUTO(inputs_close)

/* Fails at once if a path cannot be read, any scenario is wrong, or an id is in none of them. */
MUST_CHECK bool inputs_open(struct inputs *inputs, struct arena *arena, word_list paths, word_list ids,
                            struct error *err);
/* NULL at the end. */
struct agent_case *inputs_next(struct inputs *inputs);
/* Where the last case came from. */
const char *inputs_path(const struct inputs *inputs);
/* 0 if it is not known. */
uint64_t inputs_case_count(const struct inputs *inputs);
/* False if anything read so far was damaged. */
MUST_CHECK bool inputs_intact(const struct inputs *inputs, struct error *err);
void inputs_close(struct inputs *inputs);
