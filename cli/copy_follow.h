/* `copy --follow`: joins the parts of conversations as they come from a stream. */
#pragma once

#include "cli/feeding.h"
#include "cli/output.h"
#include "redact/redact.h"

struct follow_args {
    bool follow;
    int64_t settle_ns;
    uint64_t hold_bytes;
    struct feeding_args feeding;
};

/* Fills a `struct follow_args`, but for `feeding`. */
extern const struct option_def follow_options[];

struct follow_setup {
    const struct invocation *call;
    const struct follow_args *args;
    const struct output_args *output;
    struct store_target target;
    struct redactor *redactor;
    const char *temporary_folder;
};

/* Runs until it is interrupted, or the stream is drained. */
MUST_CHECK bool copy_follow(const struct follow_setup *setup, struct error *err);
