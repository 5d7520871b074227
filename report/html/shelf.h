/* Plays that wait in a file without a name until the page is written. When not all fit, the dullest go. */
#pragma once

#include "core/base/error.h"
#include "report/assessment.h"

struct shelf;

enum shelf_part { SHELF_ROWS, SHELF_DETAILS };

struct shelf *shelf_open(struct error *err);
void shelf_close(struct shelf *s);
/* A failure to write is reported by shelf_read(). */
void shelf_add(struct shelf *s, const struct assessment *a);
/* Gives one part of each play, the gravest first. The details, which may stop sooner, follow the rows' order.
 */
MUST_CHECK bool shelf_read(struct shelf *s, enum shelf_part part, void (*take)(void *user, struct slice json),
                           void *user, struct error *err);
