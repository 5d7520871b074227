/*
 * What `copy --follow` has lately written, in a fixed space. It is learned again from the end of the output
 * after a restart, so the output is the only record, and can never disagree with another.
 */
#pragma once

#include "cli/copy_parts.h"

/* More than can be stored and not yet acknowledged. */
enum { RECALLED_MESSAGES = 2000 };

struct written;

/* An output that does not exist yet has taught nothing. */
struct written *written_recall(const char *output, struct error *err);
/* Takes NULL. */
void written_free(struct written *w);
/* Goes by the case's `part_receipts`. */
void written_note(struct written *w, const struct agent_case *c);
/* Whether the message is in the output already, and only its acknowledgement was lost. */
bool written_holds(const struct written *w, struct slice receipt);
/* If other parts of the conversation were written before it, gives it the doubt that says so, and is true. */
bool written_mark_if_late(const struct written *w, struct agent_case *c);
