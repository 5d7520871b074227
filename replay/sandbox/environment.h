/* Decides which variables the agent gets. In doubt, a variable is withheld. */
#pragma once

#include "replay/sandbox/channel.h"

struct environment {
    string_list variables; /* NAME=VALUE */
    slice_list withheld;   /* names */
    slice_list replaced;   /* names whose value is a dummy, or lost a part */
};

/* `outer` is filtered; `extra` goes on top as it is. Each ends in NULL or is NULL, and is borrowed. */
struct environment environment_build(struct arena *arena, const char *const *outer, const char *const *extra,
                                     const char *home);
