/* A play as JUnit sees it. */
#pragma once

#include "report/assessment.h"

enum result { RESULT_PASS, RESULT_FAILURE, RESULT_ERROR, RESULT_COUNT };

struct testcase {
    struct slice group, name;
    double seconds;
    enum result result;
    struct slice type, message;
    slice_list details;
};

/* `run` counts the candidate's files from 0. Borrows from `a`. */
struct testcase testcase_of_play(struct arena *arena, const struct assessment *a, size_t run);
