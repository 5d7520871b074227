/* Exact decimal numbers, for money. A zeroed one is 0. */
#pragma once

#include "core/base/arena.h"

enum { DECIMAL_DIGITS = 18 }; /* on each side of the point */

struct decimal {
    __extension__ __int128 units; /* of the last place */
};

/* A number as JSON writes it, leading zeros and "+" allowed. False if it is none, or would lose a digit. */
MUST_CHECK bool decimal_parse(struct slice text, struct decimal *number);
/* The same for a count of minor units: "1050" with 2 places is 10.50. */
MUST_CHECK bool decimal_parse_scaled(struct slice text, int places, struct decimal *number);
/* With at least `places` digits after the point, and more if it has them. */
struct slice decimal_text(struct arena *arena, struct decimal number, int places);
/* How many digits it needs after the point. */
int decimal_places(struct decimal number);

/* False if the sum has too many digits: then `*sum` is as it was. */
MUST_CHECK bool decimal_add(struct decimal *sum, struct decimal more);

static inline struct decimal decimal_negated(struct decimal number)
{
    return (struct decimal){-number.units};
}

static inline int decimal_compare(struct decimal a, struct decimal b)
{
    return (a.units > b.units) - (a.units < b.units);
}

static inline int decimal_sign(struct decimal number)
{
    return decimal_compare(number, (struct decimal){0});
}
