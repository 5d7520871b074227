/* Loads the world that the configuration and the flags describe, for the commands that need one. */
#pragma once

#include "cli/command.h"
#include "cli/key.h"

struct world_args {
    word_list openapi; /* FILE or HOST=FILE */
    uint64_t seed;
    bool serves_any_host; /* set by the command: a lone bare FILE is not only for its servers' hosts */
};

/* Fills a `struct world_args`. */
extern const struct option_def world_options[];

/* The same struct, for a command whose cases have no seeds of their own. */
extern const struct option_def world_seed_options[];

/* Lives in the invocation's arena. Release with world_release(). */
struct world *world_load(const struct invocation *call, const struct world_args *args, const struct key *key,
                         struct error *err);
/* Takes NULL. */
void world_release(struct world *world);
