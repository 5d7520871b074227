/* What users have said of the world behind the sink. Once loaded, threads may share it. Part of sink.h. */
#pragma once

#include "core/base/arena.h"

struct world_host {
    const char *name; /* as the agent calls it, with or without a port; NULL for any host that has no entry */
    const char *openapi;       /* the file */
    struct contract *contract; /* loaded from it */
    struct resources *resources;
    struct tenant *tenant;
};

/* Any pointer in it may be NULL. A zeroed world is one of which nothing is known. */
struct world {
    LIST(struct world_host) hosts;
    struct tools *tools;
    struct accounts *accounts;
    struct webhooks *webhooks;
    struct prices *prices;
    struct injections *injections;
    struct ignores *ignores;
    uint64_t seed;
    struct slice talk; /* JSON: how scenarios address the agent, unless they say otherwise; or empty */
};

/* These two take a NULL world, and may give NULL. */
const struct world_host *world_host(const struct world *world, struct slice host);
const struct contract *world_contract(const struct world *world, struct slice host);
