/* What a request is about: which collection, which record, and where records stand in a body. Private to
 * sink/state/. */
#pragma once

#include "sink/contract/contract.h"
#include "sink/state/store.h"

struct place {
    struct state *state;
    struct arena *arena; /* scratch, for one call */
    const struct message *request;
    struct collection *collection; /* NULL if the request is about no resource */
    struct record *record;         /* NULL if it is about the whole collection */
    struct slice verb;             /* "cancel" of POST /orders/7/cancel */
    bool creates; /* the request was a POST to the collection, and `record` is what that made */
    const struct contract *contract;
    const struct endpoint *endpoint; /* NULL without a contract, or if it is not documented */
};

/* `answer`, which may be NULL, helps to tell a name from a collection. */
struct place place_of(struct state *state, struct arena *arena, const struct message *request,
                      const struct message *answer);
/* The same for a request that is known to be about the collection at `path`. */
struct place place_in(struct state *state, struct arena *arena, const struct message *request,
                      struct slice path);
/* Whether it lies below a record that does not exist. With `departed_only`, by the candidate's own doing. */
bool place_is_orphaned(const struct place *p, bool departed_only);

static inline bool place_is(const struct place *p, const char *methods)
{
    return slice_is_one_of(p->request->method, methods);
}

static inline const struct json *place_parse(const struct place *p, struct slice text)
{
    return json_parse(p->arena, text, NULL);
}

static inline struct slice id_field_of(const struct place *p)
{
    return p->collection->id_field.len ? p->collection->id_field : S("id");
}

/* The member that holds a record's id, or NULL. The first one found names the collection's id field. */
const struct json *id_in(const struct place *p, const struct json *record);
/* The record in a body: all of it, or what an envelope such as {"data":{...}} holds. NULL if it has no id. */
const struct json *record_in(const struct place *p, const struct json *body);
/* The same for a body that is known to be a record, with or without its id. */
const struct json *unwrapped(const struct place *p, const struct json *body);
/* The array of a list's body, or NULL. */
const struct json *items_in(const struct place *p, const struct json *body);

/* Whether the contract leaves open what this answer holds, and no recording could show it. */
bool answer_is_undescribed(const struct place *p, const struct message *answer);

/* These take NULL, and may give it. */
const struct json *success_schema(const struct place *p, const struct endpoint *endpoint);
const struct json *unwrapped_schema(const struct place *p, const struct json *schema);
const struct json *field_schema(const struct place *p, const struct json *schema, struct slice name);
