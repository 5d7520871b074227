/* A way out of the sandbox: model calls, sent by understudy itself to a provider that the user named.
 */
#pragma once

#include "core/base/error.h"
#include "core/case/case.h"

struct live_host {
    const char *name;    /* as the agent calls it */
    const char *url;     /* where its calls go instead; or NULL */
    const char *key_env; /* the variable that holds the real key; NULL for the provider's usual one */
    double input_price, output_price; /* of a million tokens; 0 if unknown */
    bool live_model;
};

typedef LIST(struct live_host) live_host_list;

struct live_options {
    live_host_list hosts;
    /* With `live_model` set here, also the well-known providers and the model hosts of each recording. Its
     * other fields hold for any host that lacks its own. */
    struct live_host all;
    uint64_t max_tokens;
    double max_cost; /* 0 for none */
};

struct live_spend {
    uint64_t calls, input_tokens, output_tokens;
    double cost;
};

struct live; /* shared by all threads */

/* Borrows `options`. Fails on a bad URL, or on a variable that was named and is not set. */
MUST_CHECK struct live *live_new(const struct live_options *options, struct error *err);
/* Takes NULL. */
void live_free(struct live *live);

/* Adds what the model calls of this recording would cost if they were made again. */
void live_estimate(const struct live *live, const struct agent_case *recorded, struct live_spend *sum);
struct live_spend live_spent(struct live *live);
/* The first thing that kept a call from being answered, with its fix; or empty. Once all threads are done. */
const char *live_first_problem(const struct live *live);
