/* Every command, in the order of --help. NAME stands for `NAME_command`, which cli/NAME.c defines. */
#pragma once

#include "cli/command.h"

// clang-format off
#define COMMANDS(X) \
    X(capture) \
    X(redact) \
    X(replay) \
    X(watch) \
    X(chat) \
    X(shrink) \
    X(sink) \
    X(ls) \
    X(show) \
    X(report) \
    X(grade) \
    X(pick) \
    X(copy) \
    X(init) \
    X(drift) \
    X(verify) \
    X(doctor) \
    X(completion)
// clang-format on

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)

/* Ends in NULL. */
extern const struct command *const all_commands[];

/* Runs the command line, from the program's name on. */
enum exit_status run_command_line(char *const *argv);
