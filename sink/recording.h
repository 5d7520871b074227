/* Production's calls, and which of them the candidate has made. Private to sink/. */
#pragma once

#include "core/case/compare.h"

struct entry {
    const struct call *call;
    const struct turn *turn;
    bool served;          /* for a write: the candidate has made it, or a changed form of it */
    uint64_t outlines[2]; /* of its path: as recorded, and with the candidate's ids */
};

struct recording {
    struct comparison sides;
    LIST(struct entry) entries; /* in production's order */
    const struct turn *turn;    /* being replayed */
    size_t aliases_outlined;    /* how many there were when the outlines were made */
};

void recording_init(struct recording *r, struct comparison sides);

/* Each returns NULL if the recording has no answer. */

/* The next reply in this turn, or the reply to an identical request. */
struct entry *recording_find_model_reply(struct recording *r, const struct message *request);
/* The answer as it stood after the writes that the candidate has made so far. */
struct entry *recording_find_read(struct recording *r, const struct message *request);
/* The same for the nearest read with the same tool and arguments: see near.h. */
struct entry *recording_find_near_read(struct recording *r, const struct message *request);
/* An identical write that has not been answered yet. */
struct entry *recording_find_write(struct recording *r, const struct message *request);
/* For a request that has only begun: a WebSocket, or a gRPC call in which both sides took turns. */
struct entry *recording_find_duplex(struct recording *r, const struct message *request);
/* The call of that kind which is most like `request`, to model a stand-in on. */
struct entry *recording_find_similar(struct recording *r, enum call_kind kind, const struct message *request);

/* Whether a write of production's that came before `read` went to its host, and named `id` as a whole word.
 */
bool recording_wrote_before(const struct recording *r, const struct entry *read, struct slice id);
