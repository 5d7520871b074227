/* What a list's envelope and headers say of its page. Private to sink/state/. */
#pragma once

#include "sink/state/query.h"

struct page {
    struct slice items; /* a JSON array */
    size_t offset, count, total;
    struct slice first_id, last_id;
    bool has_more;
};

/* Puts the page into `answer`, whose body is a list to model it on. `schema` may be NULL. */
void page_write(const struct place *p, const struct query *q, const struct page *page,
                const struct json *schema, struct message *answer);
/* Puts other items into a recorded page, whose totals grow by `gain`. */
void page_amend(const struct place *p, const struct page *page, int64_t gain, struct message *answer);

struct recorded_page {
    bool is_last;
    struct slice next_cursor; /* or empty */
};

struct recorded_page page_read(const struct place *p, const struct query *q, const struct message *answer);
