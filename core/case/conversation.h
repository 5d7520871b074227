/* Where a turn says which conversation it belongs to. Capture groups turns by it; replay swaps it for the
 * candidate's. */
#pragma once

#include "core/wire/message.h"

enum { MAX_CONVERSATION_ID_BYTES = 512 };

struct conversation_mark {
    struct slice id; /* empty if the message has none */
    /* Higher for a narrower name, since one session may hold many conversations. 0 if there is no id. */
    unsigned rank;
};

/* The narrowest id in a turn's request or response. `m` may be NULL. Borrows from `m` or `arena`. */
struct conversation_mark conversation_find(struct arena *arena, const struct message *m);

/* The same without its rank. */
struct slice conversation_id(struct arena *arena, const struct message *m);
