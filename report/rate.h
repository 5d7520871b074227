/* Shares of cases, with exact bounds. Part of report.h. */
#pragma once

#include <stdint.h>

/* Each bound is one-sided, by Clopper and Pearson. With no cases, they are 0 and 1. */
struct rate {
    uint64_t cases; /* distinct ones: repeats of a case are not independent evidence */
    double hits;    /* a case that hits in some of its plays may count in part */
    double value, lower95, upper95;
};

/* A part of a case widens each bound. */
struct rate rate_of(double hits, uint64_t cases);
/* How many cases with no hit bring `upper95` below `limit`: 2,995 for 0.001. */
uint64_t clean_cases_needed(double limit);
/* The two-sided exact probability of a split at least this uneven between two equal chances. */
double sign_test(uint64_t one_way, uint64_t other_way);
