#include "replay/expect/expect.h"

const struct expectations *expectations_read(const struct settings *s UNUSED,
                                             const struct yaml *section UNUSED,
                                             const struct world *world UNUSED, struct error *err UNUSED)
{
    return arena_alloc(s->arena, 1);
}

void expectations_check(const struct evidence *evidence UNUSED)
{
}
