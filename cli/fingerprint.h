/* What tells one version of a file, or of a checkout, from another. Each result is empty if it cannot be had.
 */
#pragma once

#include "core/base/arena.h"

/* SHA-256 in hexadecimal, as sha256sum prints it. */
struct slice digest_of_bytes(struct arena *arena, struct slice bytes);
/* Of a regular file: a pipe can be read only once. */
struct slice digest_of_file(struct arena *arena, const char *path);
/* The commit that is checked out at or above `path`. It reads git's files, and runs nothing. */
struct slice commit_around(struct arena *arena, const char *path);
/* "cases.jsonl" of "/home/ana/cases.jsonl": the rest of a path can name a person. */
struct slice path_last_part(const char *path);
/* The first `max_bytes` of a regular file. */
struct slice file_head(struct arena *arena, const char *path, size_t max_bytes);
