/* What a case's actions did to the world: the records that they touched, and the money that they moved. */
#pragma once

#include "cli/terminal.h"
#include "core/case/case.h"

/* Prints nothing if there is neither. Unless in `full`, long lists and values are cut. */
void print_effects(FILE *to, const struct agent_case *c, bool full);
