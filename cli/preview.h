/* Reads the start of some fixtures ahead of their replay: see `struct preview`. */
#pragma once

#include "cli/inputs.h"

struct previewed {
    word_list paths;
    bool may_be_raw;
};

/* `source` is a `struct previewed`. Errors are left for the replay itself to meet and report. */
void preview_fixtures(const void *source, void (*visit)(void *user, struct agent_case *c), void *user);
/* What is read ahead from a pipe would be missing from the replay. */
bool can_be_read_twice(const char *path);
