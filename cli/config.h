/* understudy.yaml. Its keys are the option rows, so an option needs nothing here to be configurable. */
#pragma once

#include "cli/command.h"
#include "core/base/map.h"

struct config_args {
    const char *file; /* after config_apply(), the one that was read; or NULL */
};

/* Fills a `struct config_args`. Only a command that has this group reads the file. */
extern const struct option_def config_options[];

/*
 * Checks the whole file, and fills those options of the command that are not in `given`, which maps the
 * name of each option on the command line to its field. Adds what it fills to `given`.
 */
MUST_CHECK bool config_apply(const struct command *command, struct invocation *call, struct map *given,
                             struct error *err);
