#include "sink/contracted.h"

struct message *contract_answer(const struct scene *scene UNUSED, const struct message *request UNUSED)
{
    return NULL;
}

struct message *contract_error(const struct scene *scene UNUSED, const struct message *request UNUSED,
                               struct objection objection UNUSED)
{
    return NULL;
}
