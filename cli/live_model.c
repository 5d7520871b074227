#include "cli/live_model.h"

#include "cli/inputs.h"
#include "cli/monitor.h"
#include "cli/terminal.h"

#include <sys/stat.h>

const struct option_def live_model_options[] = {
    {.name = "live-model",
     .type = OPTION_FLAG,
     .field = offsetof(struct live_args, live_model),
     .help = "Send model calls to the real provider, with the real key added outside the sandbox"},
    {.name = "model-url",
     .value = "URL",
     .type = OPTION_TEXT,
     .field = offsetof(struct live_args, url),
     .help = "Send them to this base URL instead. Implies --live-model"},
    {.name = "model-key-env",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct live_args, key_env),
     .help = "The variable that holds the key, if it is not the provider's usual one"},
    {.name = "model-price",
     .value = "IN,OUT",
     .type = OPTION_TEXT,
     .field = offsetof(struct live_args, price),
     .help = "What a million tokens cost, in and out"},
    {.name = "max-tokens",
     .value = "N",
     .type = OPTION_COUNT,
     .field = offsetof(struct live_args, max_tokens),
     .preset = "10000000",
     .help = "The most tokens that live calls may use in all. Cases past it are inconclusive"},
    {.name = "max-cost",
     .value = "AMOUNT",
     .type = OPTION_TEXT,
     .field = offsetof(struct live_args, max_cost),
     .help = "The same for their cost, in the currency of the prices"},
    {.name = "each-turn",
     .type = OPTION_FLAG,
     .field = offsetof(struct live_args, each_turn),
     .help = "Reach each turn on recorded replies, and ask the live model for that turn alone"},
    {0},
};

bool parse_money(struct slice text, double *amount)
{
    struct slice fraction = slice_trim(text);
    slice_skip(&fraction, S("$"));
    uint64_t whole, part = 0;
    if (!slice_to_u64(slice_cut(&fraction, '.'), &whole) || (fraction.len && !slice_to_u64(fraction, &part)))
        return false;
    *amount = (double)part;
    for (size_t i = 0; i < fraction.len; i++)
        *amount /= 10;
    *amount += (double)whole;
    return true;
}

static bool read_amounts(const struct live_args *args, struct live_options *options, struct error *err)
{
    struct slice out = slice_of(args->price), in = slice_cut(&out, ',');
    if (args->price &&
        (!parse_money(in, &options->all.input_price) || !parse_money(out, &options->all.output_price))) {
        error_set(err, "--model-price needs two amounts");
        return fail_hint(err, "give the price of a million tokens in and out, such as 2.5,10");
    }
    if (args->max_cost &&
        (!parse_money(slice_of(args->max_cost), &options->max_cost) || options->max_cost <= 0)) {
        error_set(err, "--max-cost needs an amount above 0");
        return fail_hint(err, "give one such as 20 or 0.50");
    }
    return true;
}

/* The sandbox knows credentials by their names, and this one may have any. Later entries win. */
void give_dummy(struct arena *arena, word_list *env, const char *name)
{
    if (!name)
        return;
    word_list all = {0};
    *list_push(arena, &all) = arena_printf(arena, "%s=sk-understudy0dummy0000000000000000", name).ptr;
    EACH (entry, *env)
        *list_push(arena, &all) = *entry;
    *env = all;
}

bool live_model_open(const struct invocation *call, const struct live_args *args, word_list *agent_env,
                     struct live **live, struct error *err)
{
    struct live_options *options = arena_new(call->arena, struct live_options);
    options->all = (struct live_host){
        .url = args->url, .key_env = args->key_env, .live_model = args->live_model || args->url};
    options->max_tokens = args->max_tokens;
    options->hosts = call->hosts;
    bool any = options->all.live_model;
    give_dummy(call->arena, agent_env, args->key_env);
    EACH (host, options->hosts) {
        any = any || host->live_model;
        give_dummy(call->arena, agent_env, host->key_env);
    }
    if (!any && args->each_turn) {
        error_set(err, "--each-turn needs a live model");
        return fail_hint(err, "add --live-model");
    }
    return read_amounts(args, options, err) && (!any || (*live = live_new(options, err)));
}

static void print_spend(const char *lead, struct live_spend spend)
{
    fprintf(stderr, "live model: %s%s call%s, %s tokens in and %s out", lead, count_text(spend.calls).text,
            plural(spend.calls), count_text(spend.input_tokens).text, count_text(spend.output_tokens).text);
    if (spend.cost > 0)
        fprintf(stderr, spend.cost < 1 ? ", costing %.4f\n" : ", costing %.2f\n", spend.cost);
    else
        fputs(spend.input_tokens ? "; --model-price gives the cost\n" : "\n", stderr);
}

void live_model_print_estimate(const struct live *live, const struct invocation *call, word_list ids,
                               uint64_t repeats)
{
    struct stat status;
    EACH (path, call->operands)
        if (stat(*path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
            return;
    AUTO_INPUTS struct inputs inputs = {.scenarios.are_taken = true};
    struct error reported_by_the_replay;
    if (!inputs_open(&inputs, call->arena, call->operands, ids, &reported_by_the_replay))
        return;
    struct live_spend once = {0};
    for (struct agent_case *c; (c = inputs_next(&inputs)); case_free(c))
        live_estimate(live, c, &once);
    print_spend("expect about ",
                (struct live_spend){once.calls * repeats, once.input_tokens * repeats,
                                    once.output_tokens * repeats, once.cost * (double)repeats});
}

void live_model_print_bill(struct live *live)
{
    print_spend("", live_spent(live));
    if (live_first_problem(live)[0])
        print_lines(stderr, STYLE_WARNING, slice_of(live_first_problem(live)), 2);
}

struct bill {
    struct counter rows[4];
};

static struct bill bill_of(struct live *live)
{
    struct live_spend spent = live_spent(live);
    return (struct bill){{
        {"calls", "calls went to a live model", NULL, spent.calls},
        {"input_tokens", "tokens were sent", NULL, spent.input_tokens},
        {"output_tokens", "tokens came back", NULL, spent.output_tokens},
        {"cost_millionths", "millionths of the prices' currency were spent", NULL,
         spent.cost > 0 ? (uint64_t)(spent.cost * 1e6) : 0},
    }};
}

void live_model_publish(struct live *live)
{
    struct bill bill = bill_of(live);
    monitor_count("live-model", (struct counters){bill.rows, COUNT_OF(bill.rows)});
}

bool live_model_finish(struct live *live, struct store_writer *writer, struct error *err)
{
    struct bill bill = bill_of(live);
    live_model_print_bill(live);
    return store_append_counters(writer, "live-model", (struct counters){bill.rows, COUNT_OF(bill.rows)},
                                 err);
}
