/* What ls and show have in common: reading the cases that pass the filters, and accounting for the rest. */
#pragma once

#include "cli/case_filter.h"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_HAR };

struct browse_args {
    struct filter_args filter;
    int format;
};

/* Fills a `struct browse_args`, but for its filter. */
extern const struct option_def format_options[];

struct browser {
    const struct browse_args *args;
    word_list paths;
    word_list ids; /* if there are any, only these are read from each path */
    void (*on_case)(void *user, const struct agent_case *c);
    void (*on_end)(void *user); /* before any note or error; may be NULL */
    void *user;
    struct finder *about; /* if not NULL, only the cases that it finds pass */
};

enum exit_status browse(struct arena *arena, const struct browser *browser);
