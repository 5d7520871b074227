/* Requests as users name them: "POST api.stripe.com/v1/refunds", "issue_refund", "SMTP". Part of tools.h. */
#pragma once

#include "core/base/json.h"
#include "core/wire/message.h"
#include "sink/world.h"

/* Each part that is empty fits any request. */
struct request_pattern {
    struct slice method; /* or "SMTP" */
    struct slice host;   /* may hold stars */
    struct slice path;   /* a star or {name} stands for text within a segment; a last ** for the rest */
    struct slice query;  /* fields that the request must have, among others */
    /* An MCP tool, a JSON-RPC method, a GraphQL operation or a contract's operationId. */
    struct slice operation;
    bool is_lone_word; /* so it is the operation, or else the host and path */
};

/* "[METHOD] [HOST][/PATH] [OPERATION]". Borrows `text`. */
MUST_CHECK bool request_pattern_parse(struct slice text, struct request_pattern *pattern, struct error *err);
/* 0 if the request does not fit, and else the higher the more specific. `world` may be NULL. */
uint64_t request_pattern_match(const struct request_pattern *pattern, const struct world *world,
                               const struct message *request);

/* A request that is held against many patterns. Starts zeroed, but for its first three members. */
struct pattern_subject {
    struct arena *arena;
    const struct world *world;
    const struct message *request;
    slice_list operations; /* its names */
    bool is_named;         /* they have been looked for */
};

uint64_t request_pattern_fit(const struct request_pattern *pattern, struct pattern_subject *subject);

/* What a request asks for, by name. */
struct request_fields {
    struct arena *arena;
    const struct json *path, *arguments, *query;
};

/* `pattern`, which may be NULL, names the parts of the path. */
struct request_fields request_fields_of(struct arena *arena, const struct request_pattern *pattern,
                                        const struct message *request);
/* "amount", "items.0.sku" or "items[0][sku]": from the path, else the arguments, else the query; or NULL. */
const struct json *request_field(const struct request_fields *fields, struct slice name);
/* The same within one tree, which may be NULL. */
const struct json *field_at(struct arena *arena, const struct json *root, struct slice name);
