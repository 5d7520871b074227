/* The file that a runtime loads. It may be read at any moment, so it is only ever replaced whole. */
#pragma once

#include "core/base/error.h"
#include "core/base/slice.h"

/* Refuses a path that holds anything but a grant. */
MUST_CHECK bool grant_file_check(const char *path, bool *exists, struct error *err);
/* If it fails, it removes the grant that was there, or says that it could not. */
MUST_CHECK bool grant_file_replace(const char *path, struct slice text, struct error *err);
