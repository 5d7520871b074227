#include "cli/world.h"

#include "cli/noise.h"
#include "cli/resources.h"
#include "cli/world_contracts.h"

const struct option_def world_options[] = {
    {.name = "openapi",
     .value = "[HOST=]FILE",
     .type = OPTION_TEXTS,
     .field = offsetof(struct world_args, openapi),
     .help = "An OpenAPI or Swagger contract that checks and answers a host's calls"},
    {0},
};

const struct option_def world_seed_options[] = {
    {.name = "seed",
     .value = "N",
     .type = OPTION_COUNT,
     .field = offsetof(struct world_args, seed),
     .preset = "0",
     .help = "What generated answers follow from"},
    {0},
};

struct world *world_load(const struct invocation *call, const struct world_args *args, const struct key *key,
                         struct error *err)
{
    struct world *world = arena_new(call->arena, struct world);
    *world = call->world;
    world->seed = args->seed;
    ignores_bind(world);
    noise_check_rules(world);
    if (world_load_contracts(call->arena, world, args, err) && resources_load(call, world, key, err))
        return world;
    world_release(world);
    return NULL;
}

void world_release(struct world *world)
{
    if (!world)
        return;
    world_free_contracts(world);
}
