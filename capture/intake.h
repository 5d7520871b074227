/* Where whole exchanges come from, when there are no packets: a file that another tool wrote, or a mirror. */
#pragma once

#include "capture/budget.h"
#include "capture/cases/cases.h"
#include "capture/import/import.h"
#include "capture/source/source.h"
#include "capture/steady.h"

struct intake;

/* Looks at the first bytes, and consumes none. IMPORT_NONE is for the reader of packets to judge. */
MUST_CHECK bool intake_format_of(struct infile *in, enum import_format *format, struct error *err);
/* Takes `in`. Each of these borrows `cases`. */
struct intake *intake_open_file(struct infile *in, enum import_format format, uint16_t port,
                                size_t window_bytes, struct cases *cases);
/* Files and folders, read as one in the order of their names. NULL unless the first is in such a format. */
struct intake *intake_open_series(const char *const *paths, size_t count, uint16_t port, size_t window_bytes,
                                  struct cases *cases);
MUST_CHECK struct intake *intake_open_mirror(const char *address, const struct budget *budget,
                                             struct cases *cases, struct error *err);
/* Takes NULL. */
void intake_close(struct intake *intake);

enum intake_status { INTAKE_MORE, INTAKE_END, INTAKE_FAILED };

/* Passes some exchanges on, and waits for them no longer than `wait_ms`. */
MUST_CHECK enum intake_status intake_step(struct intake *intake, int wait_ms, struct error *err);
/* Asks for INTAKE_END. Safe in a signal handler or from another thread. */
void intake_stop(struct intake *intake);
/* Passes on all that it still holds. */
void intake_finish(struct intake *intake);

/* Whether it has shown any of what the agent did for its turns. */
bool intake_has_baseline(const struct intake *intake);
bool intake_has_port(const struct intake *intake, uint16_t port);
/* Where a mirror listens; NULL for a file. */
const char *intake_address(const struct intake *intake);
/* That by which a mirror's copies are timed; NULL for a file. */
const struct steady_clock *intake_clock(const struct intake *intake);
struct source_progress intake_progress(const struct intake *intake);
/* After intake_finish(). */
struct counters intake_counters(const struct intake *intake);
