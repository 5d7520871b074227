/*
 * One line on standard error, with a rate and the time left. It shows only on a terminal, and only once the
 * work has lasted a while. All of this takes standard error's lock, so a second thread prints safely by
 * holding flockfile(stderr) from progress_clear() to the end of its line.
 */
#pragma once

#include "cli/terminal.h"

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *doing; /* "replaying" */
    const char *unit;  /* "cases"; NULL for bytes */
    uint64_t total;    /* 0 if it is not known; the caller may change it */
    bool enabled;
    int64_t started_ns, due_ns;
};

struct progress progress_start(const char *doing, const char *unit, uint64_t total);
/* Cheap enough to call for every item. */
void progress_update(struct progress *p, uint64_t done);
/* Erases the line, if one shows. Call it before other output, and at the end. */
void progress_clear(void);
/* Prints a whole line on standard error, from any thread. */
PRINTF_LIKE(2) void progress_say(enum style style, const char *format, ...);
