/* The live model's options, its estimate before a run, and its bill after. */
#pragma once

#include "cli/command.h"
#include "core/store/store.h"
#include "replay/replay.h"

struct live_args {
    bool live_model, each_turn;
    const char *url, *key_env, *price, *max_cost;
    uint64_t max_tokens;
};

/* Fills a `struct live_args`. */
extern const struct option_def live_model_options[];

/* Leaves `*live` NULL if no model is live. The agent gets a dummy for each variable that holds a real key. */
MUST_CHECK bool live_model_open(const struct invocation *call, const struct live_args *args,
                                word_list *agent_env, struct live **live, struct error *err);
/* Has the agent see a dummy in the variable `name`, which may be NULL. */
void give_dummy(struct arena *arena, word_list *env, const char *name);
/* Reads the inputs once more, unless one is a pipe. */
void live_model_print_estimate(const struct live *live, const struct invocation *call, word_list ids,
                               uint64_t repeats);
/* Gives the monitor what has been spent. */
void live_model_publish(struct live *live);
/* What was spent, and the first problem. */
void live_model_print_bill(struct live *live);
/* The same, and keeps it in the run. */
MUST_CHECK bool live_model_finish(struct live *live, struct store_writer *writer, struct error *err);
/* A price or a sum of money. */
bool parse_money(struct slice text, double *amount);
