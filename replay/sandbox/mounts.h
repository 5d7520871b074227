/* Puts the host's files into the new root. While that is built, it lies at NEW_ROOT and the host's at
 * OLD_ROOT. */
#pragma once

#include "replay/sandbox/inside.h"
#include "replay/sandbox/view.h"

#define OLD_ROOT "/old"
#define NEW_ROOT "/new"
#define LAYERS "/layers"

struct mounts {
    const struct view *view;
    struct identity agent;
    string_list host_mounts; /* where the host has something mounted */
    unsigned layers;
    struct error *err;
};

/* Paths are as the agent sees them. */
const char *in_new_root(const struct mounts *m, const char *path);
/* Shows a host's file or folder at the same path, without the view's masks. Writes go to memory. */
MUST_CHECK bool mount_tree(struct mounts *m, const char *path, bool writable);
/* An empty folder in memory, which the agent owns. */
MUST_CHECK bool mount_scratch(struct mounts *m, const char *path);
/* A read-only bind of the host's `source`. */
MUST_CHECK bool mount_file(struct mounts *m, const char *source, const char *path);
/* A new file, outside the folders of the host. */
MUST_CHECK bool mount_text(struct mounts *m, const char *path, struct slice text);
MUST_CHECK bool mount_link(struct mounts *m, const char *path, const char *target);
/* Reports errno for a step on `path`. Is false. */
bool mount_failed(struct mounts *m, const char *step, const char *path);

/* These take paths as they are now, and set errno. */
MUST_CHECK bool make_folders(const struct mounts *m, const char *path);
MUST_CHECK bool make_read_only(const char *mount_point);
