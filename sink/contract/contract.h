/* An OpenAPI 3.0, 3.1 or Swagger 2 document, in one shape. Once loaded, threads may share it. */
#pragma once

#include "core/wire/message.h"
#include "sink/schema/schema.h"

#define HTTP_METHODS "GET HEAD POST PUT PATCH DELETE OPTIONS TRACE QUERY"

/* A body in one media type. Its JSON is resolved, and NULL where the document gives none. */
struct payload {
    struct slice media_type;
    const struct json *schema;
    LIST(const struct json *) examples; /* values, from `example` and `examples` */
    const struct json *encoding;        /* of a form's fields */
};

typedef LIST(struct payload) payload_list;

enum parameter_place { IN_PATH, IN_QUERY, IN_HEADER, IN_COOKIE };

struct parameter {
    struct slice name;
    enum parameter_place place;
    bool required;
    const struct json *schema;
    const struct json *whole; /* for its style */
};

typedef LIST(struct parameter) parameter_list;

struct documented_response {
    struct slice status; /* "200", "4XX" or "default" */
    payload_list payloads;
    parameter_list headers;
};

struct endpoint {
    struct slice method; /* in capitals */
    struct slice path;   /* "/orders/{id}", without the server's base path */
    struct slice id;     /* its operationId, or empty */
    parameter_list parameters;
    bool needs_body;
    payload_list bodies;
    LIST(struct documented_response) responses;
};

typedef LIST(struct endpoint) endpoint_list;

struct contract;

/* An error names the file and the path to the fault. Nothing is ever fetched. */
struct contract *contract_load(const char *path, struct error *err);
/* The same for a document that refers to no other file. Copies `text`. */
struct contract *contract_parse(const char *name, struct slice text, struct error *err);
/* Takes NULL. */
void contract_free(struct contract *contract);

const struct schemas *contract_schemas(const struct contract *contract);
endpoint_list contract_endpoints(const struct contract *contract);
/* The host names of its servers. */
slice_list contract_hosts(const struct contract *contract);

struct route {
    const struct endpoint *endpoint; /* NULL if the request is not documented */
    bool path_is_known;              /* if so, under another method */
    struct slice base;               /* the server's base path, as the request has it; or empty */
};

struct route contract_route(const struct contract *contract, const struct message *request);
/* `path` without the base path, if the servers have just one and it has no variable. Several may differ in
 * data. */
struct slice contract_path_within(const struct contract *contract, struct slice path);
/* That of this status, else of its class, else the default; or NULL. */
const struct documented_response *endpoint_response(const struct endpoint *endpoint, int status);
/* The one that serves a media type; given an empty one, the one best suited to JSON. May be NULL. */
const struct payload *payload_for(payload_list payloads, struct slice media_type);

/* The fields of a misfit in the body as a whole, and in its media type. */
#define FIELD_BODY "body"
#define FIELD_MEDIA_TYPE "header content-type"

/*
 * How parameters and body break the contract. A field is "amount", "?limit", "header x-id", "cookie id" or
 * "path id". Credentials are neither demanded nor checked. Clients send back the records that they read, so a
 * read-only field is a misfit only with `finds_undocumented`.
 */
misfit_list contract_check_request(const struct contract *contract, struct arena *arena,
                                   const struct endpoint *endpoint, const struct message *request,
                                   bool finds_undocumented);
/* The request's body as JSON: a form's strings become what the schema says. NULL if it is neither. */
const struct json *contract_read_body(const struct contract *contract, struct arena *arena,
                                      const struct endpoint *endpoint, const struct message *request);
