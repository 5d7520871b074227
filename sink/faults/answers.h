/* What a client gets in place of a good answer. Private to sink/faults/. */
#pragma once

#include "sink/faults/rules.h"
#include "sink/recording.h"
#include "sink/scene.h"

/* For a kind that ends in an error, in the request's own protocol; else NULL. */
struct message *failure_answer(const struct scene *scene, const struct message *request,
                               const struct fault_rule *rule);

/* Each is made from the call's good answer, and is NULL if that does not lend itself to it. */
struct message *partial_answer(const struct scene *scene, const struct call *call);
struct message *malformed_answer(const struct scene *scene, const struct call *call);
/* `entry` is where the good answer came from, or NULL. */
struct message *stale_answer(const struct scene *scene, const struct recording *recording,
                             const struct call *call, const struct entry *entry);
