/* The list of messages in a request to a model or to an agent, in any provider's shape. */
#pragma once

#include "capture/cases/clues.h"

struct transcript {
    const struct json *messages; /* NULL if the request has no such list */
    /* The last thing that the model said, which may take several items, and what came after it. */
    const struct json *reply, *news; /* `reply` is NULL if it has said nothing, and all is then news */
    /* Of the texts, without instructions: a request extends another if its `before_reply` is that one's
     * `whole`. */
    uint64_t whole, before_reply;
    uint64_t opening; /* up to the first reply */
    const struct json *first_reply;
};

/* Borrows from `body`, which may be NULL. */
struct transcript transcript_read(struct arena *arena, const struct json *body);
/* The text of one message, or empty. */
struct slice transcript_text(struct arena *arena, const struct json *message);
