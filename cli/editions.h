/*
 * The redaction rules that each case in a queue was captured under. Its replay must follow the same: under
 * two sets of rules, a recording and the candidate's case cannot be compared.
 */
#pragma once

#include "redact/redact.h"

struct editions; /* for one thread that adds cases, and one that takes them in the same order */

struct editions *editions_new(const struct rules *first);
/* Takes NULL. */
void editions_free(struct editions *e);

/* Before a case is offered to the queue, and after it has been accepted. */
void editions_offer(struct editions *e, const struct rules *rules);
void editions_accept(struct editions *e);
/* For each case that leaves the queue, even a damaged one. Valid until the next call. */
const struct rules *editions_take(struct editions *e);
