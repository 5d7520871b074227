/* The records of one case: what they say to a call, and what it does to them. Private to sink/. */
#pragma once

#include "sink/recording.h"
#include "sink/scene.h"

struct state; /* lives in the scene's arena */

/* What a made-up answer was made from. */
struct precedent {
    const struct entry *similar; /* production's nearest call, or NULL */
    bool replaces;               /* the call is its changed form */
    bool is_draft_modelled;      /* the answer is a stand-in, and not the contract's */
    const struct json *implied;  /* fields of a new record that the ledger knows best, or NULL */
};

struct state *state_new(const struct scene *scene, struct recording *recording);
/* False while every call has had production's answer, and there are no records to keep. */
bool state_is_kept(const struct state *state);
/* Notes a violation if the call names a forbidden field, and refuses it unless production made it too. */
bool state_forbids(struct state *state, struct call *call, bool is_recorded);
/*
 * Answers a call that the records rule out: one on a record that is gone, with a stale ETag, or that would
 * change a read-only field. `recorded` is production's identical call, or NULL. Nothing changes.
 */
bool state_refuses(struct state *state, struct call *call, const struct entry *recorded);
/* Sees a call that has the answer of `recorded`, and amends that where the candidate's writes call for it. */
void state_follow(struct state *state, struct call *call, const struct entry *recorded);
/* Sees a call that has a made-up answer, applies it, and puts what is known into that answer. */
void state_revise(struct state *state, struct call *call, struct precedent precedent);

/* As in sink.h. */
bool state_put(struct state *state, struct slice host, struct slice collection, struct slice record);
struct slice state_get(struct state *state, struct slice host, struct slice collection, struct slice id);
slice_list state_list(struct state *state, struct arena *arena, struct slice host, struct slice collection);
