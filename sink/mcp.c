#include "sink/mcp.h"

bool mcp_refuses(const struct scene *scene UNUSED, struct call *call UNUSED)
{
    return false;
}

struct message *mcp_answer(const struct scene *scene UNUSED, const struct message *request UNUSED)
{
    return NULL;
}

struct message *rpc_error(struct arena *arena UNUSED, const struct message *request UNUSED,
                          struct objection objection UNUSED)
{
    return NULL;
}
