/* What a list's query asks for: which records, and which page of them. Private to sink/state/. */
#pragma once

#include "sink/state/place.h"

enum paging_part { PAGING_LIMIT, PAGING_OFFSET, PAGING_PAGE, PAGING_CURSOR, PAGING_BEFORE, PAGING_PARTS };

struct filter {
    struct slice field;
    slice_list values; /* any of which will do */
};

struct query {
    struct slice names[PAGING_PARTS]; /* as the request has them, or else the contract; or empty */
    bool is_given[PAGING_PARTS];
    uint64_t limit, offset, first_page;
    struct slice cursor; /* the value of PAGING_CURSOR or PAGING_BEFORE */
    LIST(struct filter) filters;
    bool is_obscure;   /* it has a parameter whose effect is not known */
    bool newest_first; /* as Stripe lists */
};

struct query query_of(const struct place *p);
bool query_selects(const struct query *q, struct slice record);
/* How the next page is asked for: PAGING_OFFSET, PAGING_PAGE or PAGING_CURSOR. */
enum paging_part query_style(const struct query *q);
/* The request's URL with another value for that part. */
struct slice query_url(const struct place *p, const struct query *q, enum paging_part part,
                       struct slice value);

/* Whether `name` is one of `words`, whatever its letter case and punctuation. */
bool name_is_one_of(struct slice name, const char *words);
