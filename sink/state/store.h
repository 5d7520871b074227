/* The records of one case, laid over the datasets that all cases share. Private to sink/state/. */
#pragma once

#include "sink/recording.h"
#include "sink/scene.h"
#include "sink/state/resources.h"

enum presence { RECORD_UNKNOWN, RECORD_ABSENT, RECORD_PRESENT };

/* A write of production's, with the record as production knew it on either side. Each is empty if unknown. */
struct recorded_write {
    const struct entry *entry;
    struct slice before, after, etag;
    struct slice answered; /* `after`, as far as the write and its answer alone show it */
    bool was_read_after;
};

struct record {
    struct slice id, json;
    enum presence presence;
    struct slice etag;       /* empty until one is seen or given out */
    struct slice stale_etag; /* one that is known not to be current */
    bool departed;           /* a write that production did not make has touched it */
    bool is_guess;           /* `json` may lack fields, or hold outdated ones */
    bool is_summary;         /* it was only seen in a list */
    bool is_placed;          /* it has its place in the collection's order */
    bool is_ordered;         /* and one of production's pages has settled that place */
    size_t version;
    size_t change; /* its place among the candidate's `records`, from 1; or 0 */
    /* Production's side. */
    LIST(struct recorded_write) writes;
    struct slice latest;       /* while the recording is being studied */
    struct slice baseline;     /* what production had at the point that the candidate has reached, */
    const struct entry *as_of; /* and the call that showed it */
};

typedef LIST(struct record *) record_list;

struct recorded_cursor {
    struct slice token, last_id;
};

struct collection {
    struct slice host, path, id_field;
    struct slice envelope; /* the member that the contract wraps a record in, if it has an unusual name */
    const struct resource *resource; /* never NULL */
    const struct json *schema;       /* of a record, or NULL */
    const struct json *id_in_path;   /* the schema of the parameter that names a record, or NULL */
    bool is_described;               /* the contract has been consulted */
    bool takes_post;
    bool is_closed; /* what is not in it does not exist */
    bool is_whole;  /* production listed all of it */
    bool departed;
    struct node *index;
    struct record **overlay; /* by index in the dataset; NULL until one of its records is touched */
    record_list found, made; /* beyond the dataset: those that were there, and those created in this case */
    size_t ordered;          /* how many of those found are in production's order */
    record_list written;     /* by production */
    const struct message *item_answer, *list_answer; /* recorded ones, to model others on */
    LIST(struct recorded_cursor) cursors;
    size_t listed; /* how many records production's pages showed, without a gap from the first */
    struct slice listed_last_id, listed_cursor; /* and where they stopped */
    uint64_t highest;                           /* of the ids that are numbers */
};

struct state {
    const struct scene *scene;
    struct recording *recording;
    bool has_studied; /* the recording */
    struct node *collections;
};

/* NULL if nothing has been asked of it yet. */
struct collection *store_find(struct state *state, struct slice host, struct slice path);
struct collection *store_collection(struct state *state, struct slice host, struct slice path);
/* What the configuration says of a collection, or NULL. */
const struct resource *store_resource(const struct state *state, struct slice host, struct slice path);

/* Whether anything has been seen or said of this id, even that it is gone. */
bool collection_knows(struct collection *c, struct slice id);
struct record *collection_record(struct state *state, struct collection *c, struct slice id);
enum presence record_presence(const struct collection *c, const struct record *record);

/* The dataset, then those found, then those made: each position holds a record, or once did. */
size_t collection_size(const struct collection *c);
struct record collection_at(const struct collection *c, size_t position);

/* What the record is found to be: no change of the candidate's. An empty `json` means that it is absent. */
void record_learn(struct state *state, struct collection *c, struct record *record, struct slice json);
/* What a write makes of it, which goes into the candidate's `records`. */
void record_write(struct state *state, struct collection *c, struct record *record, struct slice json);
/* A write has done to it what nothing shows. */
void record_obscure(struct state *state, struct collection *c, struct record *record);
struct slice record_etag(struct state *state, struct record *record);
/* Whether the candidate's writes to it are others than production's so far. */
bool record_is_astray(const struct record *record);
struct recorded_write *record_write_of(const struct record *record, const struct entry *entry);
