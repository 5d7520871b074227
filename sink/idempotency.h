/* Attempts under one idempotency key. Private to sink/. */
#pragma once

#include "sink/lookup.h"
#include "sink/scene.h"

/* The keys that one case has used. Starts zeroed. */
struct used_keys {
    struct lookup by_host_and_key;
};

/*
 * If the key has been used, answers as a server that honours keys does: as it did before, or with an error
 * if the request is another. Such a call has no effect. `recorded` is production's same call, or NULL: it is
 * left to answer if production used its key twice as well.
 */
bool answer_repeated_key(const struct scene *scene, const struct used_keys *keys, struct call *call,
                         const struct call *recorded);
/* Sees any other call once it is answered. Returns false if it only repeated one that was accepted. */
bool note_key(const struct scene *scene, struct used_keys *keys, const struct call *call,
              const struct call *recorded);
