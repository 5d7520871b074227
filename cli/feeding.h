/* What `replay` and `copy --follow` share as takers of a stream's cases. */
#pragma once

#include "cli/command.h"

struct feeding_args {
    const char *group;
    bool drain;
    int64_t redeliver_ns;
};

/* Fills a `struct feeding_args`. */
extern const struct option_def feeding_options[];
