#include "sink/contracted.h"

bool contract_refuses(const struct scene *scene UNUSED, struct call *call UNUSED)
{
    return false;
}
