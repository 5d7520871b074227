#include "replay/live/ledger.h"

#include "core/wire/usage.h"
#include "replay/live/route.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool check_host(const struct live_host *host, struct error *err)
{
    if (host->url && !route_url_is_valid(host->url)) {
        error_set(err, "the model URL%s%s is not a plain http or https URL", host->name ? " of " : "",
                  host->name ? host->name : "");
        return fail_hint(err, "write it as https://gateway.example/v1, with no user, password or query");
    }
    if (host->live_model && host->key_env && slice_of(getenv(host->key_env)).len == 0) {
        error_set(err, "the variable that should hold the key%s%s is not set", host->name ? " of " : "",
                  host->name ? host->name : "");
        return fail_hint(err, "key_env and --model-key-env take a variable's name; export it for understudy, "
                              "not for the agent");
    }
    return true;
}

struct live *live_new(const struct live_options *options, struct error *err)
{
    bool priced = host_is_priced(&options->all);
    bool any_unpriced = options->all.live_model && !priced;
    EACH (host, options->hosts) {
        if (!check_host(host, err))
            return NULL;
        any_unpriced = any_unpriced || (host->live_model && !priced && !host_is_priced(host));
    }
    if (!check_host(&options->all, err))
        return NULL;
    if (options->max_cost > 0 && any_unpriced) {
        error_set(err, "--max-cost needs a price for every live model");
        error_hint(err, "give that of a million tokens in and out, such as --model-price 2.5,10");
        return NULL;
    }
    struct live *live = must_alloc(sizeof(*live));
    live->options = options;
    pthread_mutex_init(&live->lock, NULL);
    return live;
}

void live_free(struct live *live)
{
    if (live)
        pthread_mutex_destroy(&live->lock);
    free(live);
}

struct live_spend spend_of(const struct live_host *route, const struct message *request,
                           const struct message *response)
{
    struct usage usage = usage_of(request, response);
    return (struct live_spend){1, usage.input, usage.output,
                               usage_cost(usage, route->input_price, route->output_price)};
}

static struct live_spend plus(struct live_spend a, struct live_spend b)
{
    return (struct live_spend){a.calls + b.calls, a.input_tokens + b.input_tokens,
                               a.output_tokens + b.output_tokens, a.cost + b.cost};
}

void live_estimate(const struct live *live, const struct agent_case *recorded, struct live_spend *sum)
{
    AUTO_ARENA struct arena arena = {0};
    struct live_host route;
    EACH (turn, recorded->turns)
        EACH (call, turn->calls)
            if (turn->request && call->kind == CALL_MODEL &&
                route_find(live->options, recorded, call->request, &arena, &route))
                *sum = plus(*sum, spend_of(&route, call->request, call->response));
}

bool ledger_reserve(struct live *live, struct live_spend expected)
{
    pthread_mutex_lock(&live->lock);
    struct live_spend total = plus(live->spent, expected);
    bool fits = total.input_tokens + total.output_tokens <= live->options->max_tokens &&
                (live->options->max_cost <= 0 || total.cost <= live->options->max_cost);
    if (fits)
        live->spent = total;
    pthread_mutex_unlock(&live->lock);
    return fits;
}

void ledger_settle(struct live *live, struct live_spend expected, struct live_spend actual)
{
    pthread_mutex_lock(&live->lock);
    live->spent.input_tokens += actual.input_tokens - expected.input_tokens;
    live->spent.output_tokens += actual.output_tokens - expected.output_tokens;
    live->spent.cost += actual.cost - expected.cost;
    pthread_mutex_unlock(&live->lock);
}

struct live_spend live_spent(struct live *live)
{
    pthread_mutex_lock(&live->lock);
    struct live_spend spent = live->spent;
    pthread_mutex_unlock(&live->lock);
    return spent;
}

void ledger_note_problem(struct live *live, const char *format, ...)
{
    pthread_mutex_lock(&live->lock);
    va_list args;
    va_start(args, format);
    if (!live->first_problem[0])
        vsnprintf(live->first_problem, sizeof(live->first_problem), format, args);
    va_end(args);
    pthread_mutex_unlock(&live->lock);
}

const char *live_first_problem(const struct live *live)
{
    return live->first_problem;
}
