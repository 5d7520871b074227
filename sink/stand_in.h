/* Plausible answers to calls that production never made. Each carries a header that says so. Private to
 * sink/. */
#pragma once

#include "core/case/case.h"

/*
 * Modelled on `similar`, if that is not NULL: its answer, with the values that it echoed from its own
 * request replaced by this request's. With a `serial` other than 0, what it created gets a new id.
 */
struct message *stand_in_answer(struct arena *arena, const struct call *call, const struct call *similar,
                                size_t serial);
/* In place of any others of that name, which is a literal. An empty value only removes those. */
void answer_set_header(struct arena *arena, struct message *answer, const char *name, struct slice value);
