#include "replay/scenario/scenario.h"

const struct scenario *scenario_of(struct arena *arena, const struct agent_case *c UNUSED,
                                   const struct world *world UNUSED, struct error *err UNUSED)
{
    return arena_new(arena, struct scenario);
}
