/* National identity numbers. An `id` is folded: lower case, with no separators. */
#pragma once

#include "core/base/slice.h"

struct scheme {
    /*
     * A character for each of the id's: 9 a digit, a a letter, x either; m and d the digits of the month and
     * day of birth, M a month's letter. A surrogate keeps y, the year of birth, and the digit k or letter K.
     */
    struct slice form;
    bool (*check)(const char *id); /* NULL if there is none */
    const char *cues;
    /* Written like one of these, with 9 and A for digit and capital, a valid id needs no cue. */
    const char *distinctive;
    unsigned day_shift, month_shift; /* multiples of these tell a sex or a century */
};

extern const struct scheme schemes[];
extern const size_t scheme_count; /* at most 64 */

bool scheme_fits(const struct scheme *scheme, struct slice id);
/* Whether an id that fits has a possible date and passes the check. */
bool scheme_accepts(const struct scheme *scheme, const char *id);
/* The two digits that the form marks with `letter`, or 0. */
unsigned scheme_part(const struct scheme *scheme, const char *id, char letter);
