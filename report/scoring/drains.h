/* A group's workers make one run, which is unfinished until one of them has seen the stream drained. */
#pragma once

#include "report/scorecard.h"

struct drain {
    struct slice stream, group;
    int64_t begun_ns, done_ns; /* the latest of each */
    size_t run;                /* that began last */
};

typedef LIST(struct drain) drain_list;

/* Passes over any account but a worker's. */
void drains_add_account(struct arena *arena, drain_list *drains, struct slice record, size_t run);
void drains_mark_unfinished(drain_list drains, struct scorecard *card);
