/* Made-up values for the fields that business records share. Private to sink/. */
#pragma once

#include "core/base/buffer.h"

/* What one record is about. Each value follows from this and the name of its field. */
struct subject {
    uint64_t world;    /* the seed under which a customer's number is the same person in every collection */
    uint64_t content;  /* shared by a record and its duplicates */
    uint64_t customer; /* from 1 */
    uint64_t mess;     /* unless 0, picks how the name is spoiled */
    bool is_duplicate; /* it was entered again, a little later */
    bool is_product;   /* its "name" is not a person's */
};

/* A number below `bound` that follows from `seed` and `purpose`. */
uint64_t synthetic_draw(uint64_t seed, struct slice purpose, uint64_t bound);
/* Writes JSON for a field such as "email" or "createdAt". False, with nothing written, for one it does not
 * know. */
bool synthetic_value(struct buffer *out, const struct subject *subject, struct slice field);
/* Writes one of the space-separated `words` as a string. */
void synthetic_choice(struct buffer *out, const struct subject *subject, struct slice field,
                      const char *words);
