/* Requests whose operation is named in the body, since all share one URL: JSON-RPC, MCP and GraphQL. */
#pragma once

#include "core/base/json.h"
#include "core/wire/graphql.h"
#include "core/wire/message.h"

struct operation {
    struct slice name; /* the tool, method or GraphQL operation; those of a batch are joined by commas */
    /* JSON of what it asks for, without ids and layout. For a tool, that is its arguments. */
    struct slice content;
    bool only_reads;                 /* by its protocol alone: see catalog.h for tools */
    struct graphql_document graphql; /* unless it is a batch */
};

/* All empty for any other request. */
struct operation operation_of(struct arena *arena, const struct message *request);
/* The tree of its content, or else of its body as document_of_body() gives it. */
const struct json *operation_document(struct arena *arena, const struct operation *operation,
                                      const struct message *request);

struct graphql_fields {
    slice_list names;
    bool mutate;
};

/* The top fields of every GraphQL document that a server might take from it, in its URL or its body. */
struct graphql_fields graphql_fields_of(struct arena *arena, const struct message *request);
