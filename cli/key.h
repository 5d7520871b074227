/* Where the redaction key comes from. */
#pragma once

#include "cli/command.h"
#include "core/base/key.h"

#define KEY_VARIABLE "UNDERSTUDY_KEY"

struct key_args {
    const char *file;
};

/* Fills a `struct key_args`. */
extern const struct option_def key_options[];

struct loaded_key {
    struct key key;
    const char
        *path;    /* absolute, for the sandbox to hide; NULL if the key came from the environment or a pipe */
    bool created; /* it was made just now */
};

/*
 * Takes the key from --key-file, else from UNDERSTUDY_KEY, else from the user's state folder, where it is
 * made on first use. The path lives in `arena`. The caller ends with key_wipe().
 */
MUST_CHECK bool key_load(struct arena *arena, const struct key_args *args, struct loaded_key *loaded,
                         struct error *err);
