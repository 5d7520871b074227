/* The names that we give to files in an output folder. They sort in the order in which they were given. */
#pragma once

#include "core/base/arena.h"

/* Starts the name of a file that waits, with only its header, for its first case. */
#define WAITING_PREFIX ".understudy-next-"

enum { TIMED_NAME_SIZE = sizeof("20260131T103000.000000Z.jsonl.zst") };

bool is_timed_name(const char *name);
/* The present time; or, if the clock is behind the folder's last such name, the microsecond after that. */
const char *next_timed_path(struct arena *arena, const char *folder);
/* Renames `path` to the next such name, and returns that; or NULL, with errno. */
const char *give_timed_name(struct arena *arena, const char *folder, const char *path);
const char *path_in_folder(struct arena *arena, const char *folder, const char *name);

/* A writer locks its file for as long as it lives. */
bool has_writer(int fd);
/* Whether it is a waiting file whose writer was killed. */
bool is_abandoned(const char *path);
