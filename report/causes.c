#include "report/assessment.h"

struct slice report_name(struct arena *arena UNUSED, const struct call *call)
{
    return call->tool;
}

void assess_causes(struct arena *arena UNUSED, struct assessment *a UNUSED)
{
}
