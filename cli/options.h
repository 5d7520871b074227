/* Reads a command's words by its option rows. */
#pragma once

#include "cli/command.h"
#include "core/base/suggestion.h"

/* `words` follow the command's name, end in NULL, and are borrowed by `call`, whose arena is set. */
MUST_CHECK bool parse_options(const struct command *command, char *const *words, struct invocation *call,
                              struct error *err);
/* Whether -h or --help stands before any "--". */
bool asks_for_help(char *const *words);
/* On the command line, as opposed to preset or configured. */
bool option_was_typed(const struct invocation *call, const char *name);

void *option_field(const struct invocation *call, const struct option_group *group,
                   const struct option_def *option);
/* The struct that this table of options fills, or NULL unless the command has them. */
void *options_struct(const struct command *command, const struct invocation *call,
                     const struct option_def *options);
/* Borrows `value`. Returns NULL, or what the value should have been. */
const char *option_set(struct arena *arena, const struct option_def *option, void *field, const char *value);

/* Declares `group` and `option`, which walk every option of a command. */
#define EACH_OPTION(group, option, command) \
    for (const struct option_group *group = (command)->groups; group && group->options; group++) \
        for (const struct option_def *option = group->options; option->name; option++)
