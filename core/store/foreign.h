/* Files that are mistaken for fixtures, and what to do with each instead. */
#pragma once

#include "core/base/error.h"
#include "core/base/slice.h"

/* Fills `err` for a file whose text starts with `head`, which is no record. */
void describe_foreign_file(const char *name, struct slice head, struct error *err);
