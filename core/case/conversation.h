/* Where a turn says which conversation it belongs to. Capture groups turns by it; replay swaps it for the
 * candidate's. */
#pragma once

#include "core/wire/message.h"

/* The conversation id in a turn's request or response, or empty. `m` may be NULL. Borrows from `m` or
 * `arena`. */
struct slice conversation_id(struct arena *arena, const struct message *m);
