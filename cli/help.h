/* --help and docs/commands.md, from the same rows. A list of commands ends in NULL. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void print_overview(FILE *to, const struct command *const *commands);
/* A description is wrapped, apart from its indented lines. Examples are printed line for line. */
void print_command_help(FILE *to, const struct command *command);
/* As Markdown. */
void print_reference(FILE *to, const struct command *const *commands);
