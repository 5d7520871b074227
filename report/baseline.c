#include "report/changes.h"

struct pairing *pairing_new(void)
{
    return NULL;
}
void pairing_free(struct pairing *p UNUSED)
{
}
void pairing_add(struct pairing *p UNUSED, const struct assessment *a UNUSED, bool is_baseline UNUSED)
{
}
const struct comparison_of_runs *pairing_finish(struct pairing *p UNUSED)
{
    return NULL;
}
