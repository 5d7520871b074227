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

/* The same, but a field, header or cookie called `name` outranks all others. `name` may be NULL. */
struct conversation_mark conversation_find_named(struct arena *arena, const struct message *m,
                                                 const char *name);
/* The plain "id" in the answer to a request such as POST /conversations. `response` may be NULL. */
struct conversation_mark conversation_find_created(struct arena *arena, const struct message *request,
                                                   const struct message *response);

/* conversation_find() without the rank. */
struct slice conversation_id(struct arena *arena, const struct message *m);

/* The middle of a UUID that was made up for one play of a scenario, and is another in the next. */
#define MADE_UP_ID_MARK "-4c0d-a1d5-"
