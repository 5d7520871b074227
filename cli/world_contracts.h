/* Gives each host the contract that `--openapi` or the configuration names for it. Part of world.h. */
#pragma once

#include "cli/world.h"

/* Whether or not it fails, release with world_free_contracts(). */
MUST_CHECK bool world_load_contracts(struct arena *arena, struct world *world, const struct world_args *args,
                                     struct error *err);
void world_free_contracts(struct world *world);
