/* Values that look as if a program made them up on the spot: UUIDs, random tokens and readings of the clock.
 */
#pragma once

#include "core/base/slice.h"

enum minted_kind { MINTED_NOTHING, MINTED_UUID, MINTED_TOKEN, MINTED_TIME, MINTED_DATE };

struct minted {
    enum minted_kind kind;
    struct slice text;
    int64_t time_ns, precision_ns; /* of a time or date */
};

/*
 * Takes text off `rest` up to and including the next such value, and gives what preceded it in `before`.
 * An id with a word in front ("price_1Nx...") is more often a constant than not, and does not count. All
 * of the text does if `field`, the name under which it stands, is one per request.
 */
struct minted minted_next(struct slice *rest, struct slice field, struct slice *before);

/* Whether a field's name says that each request has its own value: "nonce", "X-Request-Id". */
bool is_per_request_field(struct slice field);
