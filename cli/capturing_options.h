/* The options that `capture` and `watch` share. */
#pragma once

#include "capture/capture.h"
#include "cli/command.h"

struct capturing_args {
    const char *interface, *listen, *filter;
    word_list files;
    uint16_t port;
    word_list keylogs;
    int64_t settle_ns;
    uint64_t memory_bytes, threads;
    uint64_t spared_bytes; /* of the memory, for the command's other work */
    word_list hosts, skipped_hosts, paths, skipped_paths;
    bool keep_health_checks;
    const char *sample, *trace_header, *conversation, *user;
};

/* Fills a `struct capturing_args`. */
extern const struct option_def capturing_options[];

MUST_CHECK bool capturing_check_args(const struct capturing_args *args, struct error *err);
/* `rules` borrows from `args`. */
MUST_CHECK bool capturing_read_rules(const struct capturing_args *args, struct capture_rules *rules,
                                     struct error *err);
