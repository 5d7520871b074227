#include "report/changes.h"

struct grouping *grouping_new(void)
{
    return NULL;
}
void grouping_free(struct grouping *g UNUSED)
{
}
void grouping_add(struct grouping *g UNUSED, const struct assessment *a UNUSED, bool is_baseline UNUSED)
{
}
change_list grouping_finish(struct grouping *g UNUSED, const struct review *review UNUSED)
{
    return (change_list){0};
}
