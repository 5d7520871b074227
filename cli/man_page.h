/* understudy(1), from the rows that --help walks. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

/* `commands` ends in NULL. */
void print_man_page(FILE *to, const struct command *const *commands);
