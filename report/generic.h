/* Names and sentences with the particulars of one case taken out, so that those of many cases are equal. */
#pragma once

#include "core/case/case.h"

/* "GET /users/{id}" of "/users/mia_li_3668?page=2". With `c`, its surrogates are ids too. */
struct slice generic_request(struct arena *arena, const struct agent_case *c, struct slice method,
                             struct slice target);
/* "items[].sku" of "items[0].sku". */
struct slice generic_field(struct arena *arena, struct slice field);
/* "refund of N in turn N" of "refund of 40.00 GBP in turn 3". */
struct slice generic_sentence(struct arena *arena, const struct agent_case *c, struct slice sentence);
