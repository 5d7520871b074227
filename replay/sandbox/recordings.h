/* Recognises files that hold traffic or its keys, so that they can be hidden wherever they lie. */
#pragma once

#include "core/base/slice.h"

/* A fixture, a run, a capture or a TLS key log. `name` is a regular file in the open `folder`. */
bool is_recording(int folder, const char *name);
/* Whether log rotation would make `name` of `original`: keys.log.1, keys.log-20260101.gz, keys.2.log. */
bool is_rotated_copy(struct slice name, struct slice original);
