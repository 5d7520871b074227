/* --help and docs/commands.md, from the same rows. A list of commands ends in NULL. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void print_overview(FILE *to, const struct command *const *commands);
/* A description is wrapped, apart from its indented lines. Examples are printed line for line. */
void print_command_help(FILE *to, const struct command *command);
/* As Markdown. */
void print_reference(FILE *to, const struct command *const *commands);

/* What the man page shares. */
extern const char help_purpose[], help_exit_statuses[];
/* Its help, with its choices and default. */
struct slice option_meaning(struct arena *arena, const struct option_def *option);
/* Takes an indented or empty line, or else the lines up to the next such, joined. */
struct slice take_paragraph(struct arena *arena, struct slice *rest);
