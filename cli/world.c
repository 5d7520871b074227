#include "cli/world.h"

const struct option_def world_options[] = {
    {.name = "seed",
     .value = "N",
     .type = OPTION_COUNT,
     .field = offsetof(struct world_args, seed),
     .preset = "0",
     .help = "What generated answers and records follow from"},
    {0},
};

struct world *world_load(const struct invocation *call, const struct world_args *args,
                         const struct key *key UNUSED, struct error *err UNUSED)
{
    struct world *world = arena_new(call->arena, struct world);
    *world = call->world;
    world->seed = args->seed;
    return world;
}

void world_release(struct world *world UNUSED)
{
}
