/* Questions about a path. Links are followed. */
#pragma once

#include <stdbool.h>

bool is_regular_file(const char *path);
/* For reading, or -1. A pipe or "-" is left alone: opening it a second time would take its bytes or wait for
 * ever. */
int open_regular_file(const char *path);
