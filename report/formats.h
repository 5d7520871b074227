/* A report as people and programs read it. Part of report.h. */
#pragma once

#include "core/base/buffer.h"
#include "report/gate.h"

#include <stdio.h>

struct report {
    const struct scorecard *card;
    const struct gate_result *gate; /* or NULL */
    struct decision decision;
    slice_list warnings; /* of runs that are damaged, unsealed or withheld: to be shown near the top */
    bool is_damaged;     /* cases may be missing */
};

/* A format that lists cases sees each play as it goes by, and keeps what it needs in bounded memory. */
struct report_format {
    const char *name;
    /* These three are optional. `state` is what open() gave, and close() is always called on it. */
    void *(*open)(struct error *err);
    void (*on_play)(void *state, const struct assessment *a);
    void (*close)(void *state);
    bool (*write)(void *state, FILE *to, const struct report *report, struct error *err);
};

extern const struct report_format json_format, junit_format, markdown_format, html_format;

/* The JSON format's one object, on one line. */
void report_write_json(struct buffer *out, const struct report *report);
