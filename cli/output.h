/* -o, --force and --sign, for every command that writes cases. */
#pragma once

#include "cli/command.h"
#include "core/store/store.h"

struct output_args {
    const char *path;
    bool force;
    const char *signing_key; /* its file, or NULL */
};

/* Fills a `struct output_args`. */
extern const struct option_def output_options[];
/* Fills the same with --sign, for a command that has no such option of its own. */
extern const struct option_def output_signing_options[];

/* Fails if -o is missing, for a command that wants to say so before it starts anything. */
MUST_CHECK bool output_is_named(const struct output_args *args, struct error *err);
/* The same check, then store_create() with the path, force and key of `args` and the rest of `target`. */
struct store_writer *output_open(const struct output_args *args, struct store_target target,
                                 struct error *err);
/* A store_target's `on_trouble`, which tells the operator. */
void output_tell_trouble(const char *path, const struct error *trouble);
/* A seal shows only that nothing was lost since, so a file says if it never held all of its input. */
MUST_CHECK bool output_note_if_partial(struct store_writer *writer, bool is_finished, size_t cases_named,
                                       struct error *err);
