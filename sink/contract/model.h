/* A contract as it is held, and what its readers share. Private to sink/contract/. */
#pragma once

#include "sink/contract/contract.h"
#include "sink/contract/source.h"

/* A path of the document or of a server, cut at its slashes. */
struct template
{
    slice_list segments;
    bool takes_rest; /* its last segment is a variable that may hold slashes */
    const struct endpoint *endpoint;
};

typedef LIST(struct template) template_list;

struct contract {
    struct arena arena;
    struct schemas *schemas;
    bool is_swagger;
    endpoint_list endpoints;
    template_list routes, bases; /* each in the order in which they are tried */
    slice_list hosts;
    slice_list key_names; /* of the parameters that carry an API key */
};

/* endpoints.c */
MUST_CHECK bool read_endpoints(struct contract *contract, const struct sources *sources,
                               enum schema_dialect dialect);

/* servers.c */
void read_servers(struct contract *contract, const struct json *servers);
void read_swagger_server(struct contract *contract, const struct json *root);

/* route.c */
void add_base(struct contract *contract, struct slice path);
void build_routes(struct contract *contract);
/* What a request to `endpoint` has in place of the variable `name`. Its `ptr` is NULL if there is none. */
struct slice path_value(const struct contract *contract, struct arena *arena, const struct endpoint *endpoint,
                        const struct message *request, struct slice name);

/* parameters.c */
struct request_check {
    const struct contract *contract;
    struct arena *arena;
    const struct endpoint *endpoint;
    const struct message *request;
    bool finds_undocumented;
    misfit_list misfits;
};

void check_parameters(struct request_check *check);
void add_misfit(struct request_check *check, enum misfit_kind kind, struct slice field, struct slice problem);
/* `field` names a parameter, and is empty for the body. */
void check_value(struct request_check *check, struct slice field, const struct json *schema,
                 const struct json *value, bool from_text);
/* What separates a list's items in one string, by a parameter or an encoding; 0 if the name is repeated. */
char list_separator(const struct contract *contract, const struct json *style, bool explodes_by_default);
/* Writes `text` as the list or object that the schema takes it for, or else as a string. */
void write_unfolded(const struct contract *contract, struct buffer *out, const struct json *schema,
                    struct slice text, char separator);

/* `metadata[0]=a` reads as a list. Writes it as an object, if that is what the schema takes. */
void write_indexed(const struct contract *contract, struct buffer *out, const struct json *schema,
                   const struct json *list);

/* multipart.c: the fields as a URL-encoded form, in which a file stands as its name. */
MUST_CHECK bool multipart_to_form(struct buffer *form, const struct message *request);

/* media.c */
bool media_is_json(struct slice media_type);
bool media_is_form(struct slice media_type);
