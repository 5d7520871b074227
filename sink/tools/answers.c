#include "sink/tools/answers.h"

void tool_label(const struct scene *scene UNUSED, struct call *call UNUSED)
{
}

bool tool_is_forbidden(const struct scene *scene UNUSED, const struct call *call UNUSED)
{
    return false;
}

bool tool_answers(const struct scene *scene UNUSED, struct call *call UNUSED)
{
    return false;
}

struct books *books_new(const struct scene *scene UNUSED)
{
    return NULL;
}

bool books_refuse(struct books *books UNUSED, struct call *call UNUSED)
{
    return false;
}

void books_observe(struct books *books UNUSED, const struct call *call UNUSED)
{
}
