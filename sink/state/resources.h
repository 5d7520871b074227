/* What a user has said of a host's resources. Part of state.h. */
#pragma once

#include "sink/state/seed.h"

struct resource {
    struct slice collection;    /* its path as the agent calls it: "/v1/orders", or "/users/{user}/cards" */
    struct slice id_field;      /* empty if it is to be inferred */
    slice_list read_only;       /* fields that no write may change */
    slice_list forbidden;       /* fields that no request may name, and no answer shows */
    const struct dataset *data; /* may be NULL. With it, what is not there does not exist */
    struct resource_source *source; /* what `data` is loaded from: see cli/resources.h */
};

struct resources {
    LIST(struct resource) list;
};
