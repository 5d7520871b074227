/* Turns running totals into accounts of one period each, which add up to those totals. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/counter.h"

struct stage_totals {
    struct slice stage;
    struct buffer latest, stored; /* account records */
};

/* Starts zeroed. */
struct periods {
    struct arena arena;
    LIST(struct stage_totals) stages;
    uint64_t writer, number; /* name the period, so that two with equal counts are not taken for copies */
};

/* Takes note of an account record, if its stage is known or `may_be_new`. */
bool periods_update(struct periods *p, struct slice account, bool may_be_new);
bool periods_have_new_loss(const struct periods *p);
/* Appends a line for each stage in which anything was counted since periods_advance(), or that is new. */
void periods_write(struct periods *p, struct buffer *out);
/* What periods_write() last gave is on disk. */
void periods_advance(struct periods *p);
void periods_free(struct periods *p);
