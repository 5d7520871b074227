/* The file under a writer: where it goes, and how it replaces another without ever leaving neither. */
#pragma once

#include "core/store/store.h"

struct output_file {
    struct arena arena;
    const char *path;
    const char *created;  /* the name that we made, which is ours to remove; NULL for a device or pipe */
    const char *replaces; /* while `created` is a temporary name, the file that it will take over */
    int fd;
    uint64_t size;
    bool spoiled;       /* part of a failed write could not be taken back */
    const char *folder; /* set while it waits there under a hidden name */
    bool has_reserved, is_name_synced, sync_failed;
    int failure; /* the errno of the last failure to create, reserve or append */
};

enum output_place { PLACE_FILE, PLACE_FOLDER, PLACE_STREAM };

enum output_place output_place(const char *path);

/* Starts from a zeroed struct. Needs output_file_close() even if it fails. */
MUST_CHECK bool output_file_open(struct output_file *file, const struct store_target *target,
                                 struct error *err);
/* The same for a new file in `folder`, which readers pass over until output_file_reveal(). */
MUST_CHECK bool output_file_open_waiting(struct output_file *file, const char *folder, struct error *err);
/* Does nothing to a file that has its name. */
MUST_CHECK bool output_file_reveal(struct output_file *file, struct error *err);
/* Has the file system set aside room for so many more bytes, if it can do that. */
MUST_CHECK bool output_file_reserve(struct output_file *file, size_t bytes, struct error *err);
MUST_CHECK bool output_file_sync(struct output_file *file, struct error *err);
/* All of `bytes`, or none. */
MUST_CHECK bool output_file_append(struct output_file *file, struct slice bytes, struct error *err);
/* Syncs it, and puts it in the place of the file that it replaces, if any. */
MUST_CHECK bool output_file_commit(struct output_file *file, struct error *err);
/* A replacement that was never committed is not kept. */
void output_file_close(struct output_file *file, bool keep);
