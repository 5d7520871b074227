/* What the parts of the sink share in one case, and how they say no. Private to sink/. */
#pragma once

#include "core/base/json.h"
#include "core/case/catalog.h"
#include "sink/world.h"

struct scene {
    struct arena *arena;       /* the candidate's */
    const struct world *world; /* never NULL */
    const struct agent_case *recorded;
    struct agent_case *candidate;  /* the call being answered is its last */
    const struct catalog *catalog; /* may be NULL */
};

struct objection {
    int status;
    const char *code;     /* "insufficient_funds" */
    struct slice message; /* for people, and for a model */
    struct slice field;   /* at fault, or empty */
};

/* Follows from the case's seed, else the world's, and `purpose`: never from time, order or other cases. */
uint64_t scene_seed(const struct scene *scene, struct slice purpose);
/* An error as the host would send it: in JSON-RPC, in its contract's shape, or else in a common one. */
struct message *scene_error(const struct scene *scene, const struct message *request,
                            struct objection objection);
/* Answers the call so. Returns true, for `return scene_refuse(...)`. */
bool scene_refuse(const struct scene *scene, struct call *call, struct objection objection);
struct message *json_answer(struct arena *arena, int status, struct slice body);
