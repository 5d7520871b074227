/* A case that is played several times has passed if it did every time, or as often as its scenario asks. */
#pragma once

#include "core/base/error.h"
#include "replay/scenario/scenario.h"

#include <stdio.h>

struct repeats {
    uint64_t each; /* how often a case is played */
    uint64_t cases, passed_cases, flaky_cases;
    bool has_quorum; /* a scenario asked for so many passes in so many tries */
    /* Of the case being counted, under one seed. */
    struct buffer id;
    uint64_t seed, plays, passes, wanted_passes, wanted_tries;
    bool has_violation;
    slice_list flaky; /* a line for each of the first few */
};

/* A case of its own to play, since playing uses one up. */
struct agent_case *repeat_of(const struct agent_case *c, struct error *err);
/* The repeats of a case come together and in order. */
void repeats_count(struct repeats *r, struct arena *arena, const struct agent_case *played,
                   const struct world *world);
/* After the last. */
void repeats_close(struct repeats *r, struct arena *arena);
bool repeats_all_passed(const struct repeats *r);
/* Names the flaky cases, and then counts cases in a line of its own. */
void repeats_print(FILE *to, const struct repeats *r);
