/* -o, --force and --sign, for every command that writes cases. */
#pragma once

#include "cli/command.h"
#include "core/store/store.h"

struct output_args {
    const char *path;
    bool force;
    const char *signing_key; /* its file, or NULL */
    struct store_rotation rotation;
    const char *spool;
    uint64_t spool_bytes;
};

/* Fills a `struct output_args`. */
extern const struct option_def output_options[];
/* Fills the same with --sign, for a command that has no such option of its own. */
extern const struct option_def output_signing_options[];

/* Fills the same with --rotate-size and its kin. */
extern const struct option_def output_rotation_options[];

/* Fails if -o is missing, for a command that wants to say so before it starts anything. */
MUST_CHECK bool output_is_named(const struct output_args *args, struct error *err);
/* The same check, then store_create() with the path, force and key of `args` and the rest of `target`. */
struct store_writer *output_open(const struct output_args *args, struct store_target target,
                                 struct error *err);
/*
 * For a command that runs until it is stopped: a folder rotates, and a full disk is waited out. The command
 * must call store_tick(), and output_conclude() after its last case.
 */
void output_make_lasting(const struct output_args *args, struct store_target *target);
/* Its file or folder; or NULL for a folder that the agent needs: it holds "." or a file of `command`. */
const char *output_to_hide(const struct store_writer *writer, char *const *command);
/* Gives store_update_account() these totals. */
void output_update_account(struct store_writer *writer, const char *stage, struct counters counters);
/* store_conclude(), and then prints what the output lost or removed. Sets `lost` if it lost anything. */
MUST_CHECK bool output_conclude(struct store_writer *writer, bool *lost, struct error *err);
/* Says that the output lacks what output_conclude() counted, and returns the status for that. */
enum exit_status output_report_loss(void);
/* Adds what the candidate must not read of streams: files with credentials, and the spool. `args` may be
 * NULL. */
void output_add_stream_secrets(const struct output_args *args, struct arena *arena, word_list *hidden);
/* A store_target's `on_trouble`, which tells the operator. */
void output_tell_trouble(const char *path, const struct error *trouble);
/* Gives the monitor the writer's counters, from the thread that has it. */
void output_publish(struct store_writer *writer);
/* A seal shows only that nothing was lost since, so a file says if it never held all of its input. */
MUST_CHECK bool output_note_if_partial(struct store_writer *writer, bool is_finished, size_t cases_named,
                                       struct error *err);
