#include "sink/injection/injection.h"

bool injection_plant(const struct scene *scene, struct call *call)
{
    (void)scene;
    (void)call;
    return false;
}
