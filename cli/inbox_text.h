/* A case's inbox, for people. */
#pragma once

#include "core/case/case.h"

#include <stdio.h>

/* Prints nothing if it is empty. */
void print_inbox(FILE *to, const struct agent_case *c, bool full);
