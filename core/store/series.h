/*
 * The files of a command that runs for months: one, or a folder of them in turn. In a folder a file is always
 * open, so that there is room for a last account, and so that a kill leaves a trace. It has a hidden name
 * until something follows its header.
 */
#pragma once

#include "core/store/chain.h"
#include "core/store/periods.h"
#include "core/store/retention.h"

/* Starts zeroed. */
struct series {
    struct arena arena;
    const char *path;
    bool is_folder, redacted;
    EVP_PKEY *signing_key;
    struct frame header;
    struct store_rotation rotation;
    struct retention retention;
    struct periods periods;

    struct chain *chain; /* NULL only if a folder has had no room since the start */
    bool is_used;        /* something follows its header */
    bool is_broken;      /* in a way that another file may mend */
    bool is_unsynced;
    int64_t now_ns, used_since_ns, synced_ns;
    uint64_t synced_cases; /* of this file */

    uint64_t files_rotated, files_unsealed, cases_in_doubt;
};

/* Needs series_free() even if it fails. A folder that only lacks room is no failure. */
MUST_CHECK bool series_open(struct series *s, const struct store_target *target, struct error *err);
/* After a failure the frame can be tried again. */
MUST_CHECK bool series_add(struct series *s, struct frame *frame, struct error *err);
/* Stores what `periods` has counted since the last time. */
MUST_CHECK bool series_add_accounts(struct series *s, struct error *err);
bool series_is_due_to_rotate(const struct series *s);
/* Seals the file, with its accounts, but only once the next is open. */
MUST_CHECK bool series_rotate(struct series *s, struct error *err);
/* Sees that the file has its name, and syncs it: now and then, or `at_once`. */
MUST_CHECK bool series_settle(struct series *s, bool at_once, struct error *err);
/* From now on, frames may use the room that was kept for the end. */
void series_release_room(struct series *s);
/* Seals the last file, with its accounts. */
MUST_CHECK bool series_finish(struct series *s, struct error *err);
/* A file that was not finished is removed. */
void series_free(struct series *s);
