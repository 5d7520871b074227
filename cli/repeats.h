/* With --repeat, a case is played several times, and has passed only if it did every time. */
#pragma once

#include "core/base/error.h"
#include "core/case/case.h"

#include <stdio.h>

struct repeats {
    uint64_t each; /* how often a case is played */
    uint64_t cases, passed_cases, flaky_cases;
    uint64_t passes;  /* of the case being counted */
    slice_list flaky; /* a line for each of the first few */
};

/* A case of its own to play, since playing uses one up. */
struct agent_case *repeat_of(const struct agent_case *c, struct error *err);
/* The repeats of a case come together and in order. */
void repeats_count(struct repeats *r, struct arena *arena, const struct agent_case *played);
/* Names the flaky cases, and then counts cases in a line of its own. */
void repeats_print(FILE *to, const struct repeats *r);
