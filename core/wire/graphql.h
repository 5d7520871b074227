/* GraphQL's executable documents, read only as far as their operations. */
#pragma once

#include "core/base/buffer.h"

struct graphql_document {
    struct slice canonical; /* without comments, commas and needless space; empty if it is not GraphQL */
    bool only_queries;      /* none of its operations is a mutation or a subscription */
    struct slice name;      /* of the chosen operation, or else of its first field */
    struct slice first_key; /* under which that field is answered */
    slice_list fields;      /* all at the top of that operation, without their aliases */
};

/* `chosen` is the request's operationName; if it is empty, the first operation is. Borrows `text`. */
struct graphql_document graphql_read(struct arena *arena, struct slice text, struct slice chosen);
