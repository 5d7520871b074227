#include "report/review.h"

const char *const mark_names[] = {"none", "better", "acceptable", "worse", NULL};

void review_free(struct review *review UNUSED)
{
}

void review_apply(struct review *review UNUSED, struct assessment *a UNUSED)
{
}

enum mark review_of_cause(const struct review *review UNUSED, struct slice cause_id UNUSED,
                          struct slice *reason UNUSED)
{
    return MARK_NONE;
}

struct agreement review_agreement(const struct review *review UNUSED)
{
    return (struct agreement){0};
}
