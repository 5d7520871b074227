/* What the recording shows of records. Private to sink/state/. */
#pragma once

#include "sink/state/place.h"

/* Fills the store, the first time that it is needed: a case that only makes recorded reads never pays. */
void study_recording(struct state *state);
/* The place of a write that has its answer: for a creation, that is the new record. */
struct place place_of_write(struct state *state, struct arena *arena, const struct call *call);
/* `before` as such a write leaves it. Empty if the record is deleted, or nothing shows what became of it. */
struct slice outcome_of_write(const struct place *p, const struct message *answer, struct slice before);
/* Takes note of a recorded answer to a read, at the point where the candidate gets it. */
void learn_from_read(const struct place *p, const struct entry *entry, const struct message *answer);

static inline bool place_deletes(const struct place *p)
{
    return place_is(p, "DELETE") && p->verb.len == 0;
}
