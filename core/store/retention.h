/* Removes the oldest finished files of an output folder. docs/storage.md says which, and how age is told. */
#pragma once

#include "core/base/map.h"
#include "core/store/store.h"

/* The caller fills the first line, and zeroes the rest. */
struct retention {
    const char *folder;
    uint64_t max_bytes; /* 0 for no limit, here and next */
    int64_t max_age_ns;

    uint64_t files_removed, bytes_removed, cases_removed, failures;

    bool has_looked;
    int64_t next_look_ns;
    struct arena arena;
    struct map known; /* the files that the last look left, by name */
};

/* Times are monotonic. This one looks only now and then. */
void retention_tick(struct retention *r, int64_t now_ns);
void retention_apply(struct retention *r, int64_t now_ns);
void retention_free(struct retention *r);
