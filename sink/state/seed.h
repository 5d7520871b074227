/* Where a dataset's records come from, and what becomes of their surrogates. Part of state.h. */
#pragma once

#include "sink/state/dataset.h"

struct contract;
struct world;

/* A contract's schema for the records of one collection. */
struct record_shape {
    const struct schemas *schemas;
    const struct json *schema; /* NULL if there is none */
};

/* `contract` may be NULL. */
struct record_shape record_shape_of(const struct contract *contract, struct slice host,
                                    struct slice collection);
/* Writes a record whose values are all strings with the types that the shape gives them. */
void record_write_typed(struct record_shape shape, struct buffer *out, const struct json *record);
/* The member that holds the id by the usual conventions: "id", "_id", "order_id", "OrderID"... Or empty. */
struct slice record_id_field(struct arena *arena, const struct json *record, struct slice collection);

struct recipe {
    size_t count;
    struct slice like; /* one of recipe_kinds, or empty for the shape or else the collection's name */
    double duplicates, gaps, messy; /* each a share of the records, from 0 to 1 */
    struct slice collection, id_field;
    struct record_shape shape;
    uint64_t seed;
};

/* Ends in NULL. */
extern const char *const recipe_kinds[];

/* The same recipe always gives the same records. Their addresses are under .test, and their phones fictional.
 */
struct dataset *dataset_generate(struct arena *arena, const struct recipe *recipe, struct error *err);

/*
 * Lists in the case the surrogates of each loaded record that it was shown, so that redacting it leaves them
 * as they are. They borrow from the world, which may be NULL.
 */
void world_lend_surrogates(const struct world *world, struct agent_case *c);
