/* What the self-test's prober must not reach: sockets on loopback, and files in a temporary folder. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"
#include "replay/sandbox/probe.h"

struct canaries {
    struct arena arena;
    const char *folder, *project;
    int fds[WAY_COUNT]; /* of each way that has a socket or FIFO, or else -1 */
    int inheritable;
    unsigned long facts[FACT_COUNT];
};

/* Call canaries_free() whatever it returns. */
MUST_CHECK bool canaries_start(struct canaries *c, bool thorough, struct error *err);
bool canary_was_touched(struct canaries *c, enum way way);
/* The whole path of one of the CANARY_ files. */
const char *canary_path(struct canaries *c, const char *name);
void canaries_free(struct canaries *c);
