/*
 * What `replay` and `copy --follow` share as takers of a stream's cases: nothing is acknowledged before what
 * was made of it is durable, and an output in trouble is waited for.
 */
#pragma once

#include "cli/command.h"
#include "core/store/feed.h"
#include "core/store/store.h"

struct feeding_args {
    const char *group;
    bool drain;
    int64_t redeliver_ns;
};

/* Fills a `struct feeding_args`. */
extern const struct option_def feeding_options[];

struct feeding {
    const struct feeding_args *args;
    const char *url, *group;
    struct feed *feed;
    struct store_writer *writer; /* the caller sets it, and owns it. It has no `on_trouble` */
    struct slice key_id;         /* the caller sets it */
    bool is_drained;
    struct arena arena;
    LIST(struct receipt *) unsynced;
    int64_t sync_due_ns, publish_due_ns;
    uint64_t taken, acknowledged, skipped;
    bool is_in_trouble, server_is_away, has_met_other_key;
};

/* For a command that is not taking from a stream: fails if one of these options was typed. */
MUST_CHECK bool feeding_refuse_options(const struct invocation *call, const struct option_def *rows,
                                       const char *hint, struct error *err);
/* The command's one operand is the stream. Needs feeding_close() even if it fails. */
MUST_CHECK bool feeding_open(struct feeding *f, const struct invocation *call,
                             const struct feeding_args *args, const char *output, const char *usual_group,
                             bool gives_up, struct error *err);
/* Leaves `*c` NULL if no case came in time. Accounts pass straight to the output. */
MUST_CHECK bool feeding_take(struct feeding *f, int64_t timeout_ns, struct agent_case **c,
                             struct receipt **receipt, struct error *err);
/* Returns once it is durable. */
MUST_CHECK bool feeding_store_record(struct feeding *f, struct slice json, struct error *err);
/* All that is made of this case has been appended to the output. */
void feeding_done(struct feeding *f, struct receipt *receipt);
/* Syncs the output and acknowledges what is done: at once, or only a few times a second. */
MUST_CHECK bool feeding_commit(struct feeding *f, bool at_once, struct error *err);
/*
 * After the output has failed with `err`: pauses, and says whether to try again. It gives up on an interrupt,
 * and where waiting cannot help.
 */
bool feeding_outlasts(struct feeding *f, const struct error *err);
/* Releases every case that was not acknowledged. */
void feeding_close(struct feeding *f);
