/* The sandbox as `replay` and `watch` present it: the checks before a run, and the ledger after it. */
#pragma once

#include "cli/command.h"
#include "core/store/store.h"
#include "replay/replay.h"

struct boundary_args {
    word_list mounts, harmless;
    struct sandbox_limits limits;
};

/* Checks the options, and then the sandbox itself. */
MUST_CHECK bool boundary_check(const struct boundary_args *args, struct error *err);
/* Applies the options. Release the result, which is also in `options`, with ledger_free(). */
struct ledger *boundary_apply(struct arena *arena, const struct boundary_args *args,
                              struct replay_options *options);
/* Gives the monitor what the replayers' own counters lack. */
void boundary_publish(struct ledger *ledger);
/* Once every agent has stopped: prints the ledger, and adds it to the run unless it is empty. */
MUST_CHECK bool boundary_report(struct ledger *ledger, struct store_writer *writer, struct error *err);
