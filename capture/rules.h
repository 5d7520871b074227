/* What a user may say about which traffic to keep, and how it hangs together. Zeroed, it is the default. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Shell patterns, in which "*" also matches "/" and ".". */
struct globs {
    const char *const *items;
    size_t count;
};

/* Borrows all its text. */
struct capture_rules {
    struct globs hosts;                        /* of the calls to keep; without a port, of the turns */
    struct globs paths;                        /* of the turns to keep, with their calls */
    struct globs skipped_hosts, skipped_paths; /* of turns and calls alike */
    bool keep_health_checks;
    double sample;            /* the share of conversations to keep; 0 for all */
    const char *trace_header; /* one that the agent passes on, or NULL */
    const char *conversation; /* the field, header or cookie that names a conversation, or NULL */
};
