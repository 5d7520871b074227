/* Attempts under one idempotency key. Private to sink/. */
#pragma once

#include "sink/scene.h"

/*
 * If the key has been used, answers as a server that honours keys does: as it did before, or with an error
 * if the request is another. Such a call has no effect.
 */
bool answer_repeated_key(const struct scene *scene, struct call *call);
