#include "cli/trials.h"

#include "sink/budgets/budgets.h"
#include "sink/faults/faults.h"

enum { MAX_SEEDS = 1000000 };

const struct option_def trial_options[] = {
    {.name = "seed",
     .value = "N|A..B",
     .type = OPTION_TEXT,
     .field = offsetof(struct trial_args, seed),
     .help = "What faults and generated answers follow from (default: the case's own, or 0). A range plays "
             "each case under each seed"},
    {.name = "faults",
     .value = "KIND=P,...",
     .type = OPTION_TEXT,
     .field = offsetof(struct trial_args, faults),
     .help = "Make calls fail with these chances, such as timeout=0.1,reset=0.05; or default, or none"},
    {.name = "budget",
     .value = "KIND=N,...",
     .type = OPTION_TEXT,
     .field = offsetof(struct trial_args, budgets),
     .help = "The most that one case may use, such as calls=20,time=60s; or none"},
    {0},
};

static bool read_seeds(struct trials *t, const char *value, struct error *err)
{
    struct slice text = slice_of(value);
    size_t dots = slice_find(text, S(".."));
    struct slice first = slice_head(text, dots), last = dots == NOT_FOUND ? text : slice_from(text, dots + 2);
    if (!slice_to_u64(slice_trim(first), &t->first_seed) || !slice_to_u64(slice_trim(last), &t->last_seed) ||
        t->last_seed > INT64_MAX || t->first_seed > t->last_seed) {
        error_set(err, "--seed takes a whole number below 2^63, or a rising range of them, not '%s'", value);
        return fail_hint(err, "write --seed 4187, or --seed 1..100 to play each case under each");
    }
    if (trials_seed_count(t) > MAX_SEEDS) {
        error_set(err, "--seed takes a range of at most %d seeds", MAX_SEEDS);
        return fail_hint(err, "sweep it in parts");
    }
    t->has_seeds = true;
    return true;
}

static bool is_none(const char *value)
{
    return slice_equal_nocase(slice_trim(slice_of(value)), S("none"));
}

bool trials_read(struct trials *t, const struct invocation *call, const struct trial_args *args,
                 struct error *err)
{
    *t = (struct trials){.faults = is_none(args->faults) ? S("") : slice_of(args->faults),
                         .budgets = is_none(args->budgets) ? S("") : slice_of(args->budgets),
                         .configured_budgets = call->budgets};
    t->configured_faults = call->faults;
    struct slice canonical = {0};
    if (t->faults.len && (!faults_check(call->arena, t->faults, &canonical, err) ||
                          !faults_check_tools(canonical, call->world.tools, err)))
        return fail_while(err, "--faults");
    if (args->faults)
        t->faults = canonical.len ? canonical : S("");
    if (!budgets_check(t->budgets, err))
        return fail_while(err, "--budget");
    return !args->seed || read_seeds(t, args->seed, err);
}

uint64_t trials_seed_count(const struct trials *t)
{
    return t->last_seed - t->first_seed + 1;
}

struct slice trials_budgets(const struct trials *t, struct arena *arena, struct slice own)
{
    if (t->budgets.ptr && !t->budgets.len)
        return S("");
    return budgets_merge(arena, budgets_merge(arena, t->configured_budgets, own), t->budgets);
}

void trials_apply(const struct trials *t, struct agent_case *c)
{
    struct trial *own = &c->trial;
    if (t->faults.ptr || !own->faults.len)
        own->faults = t->faults.ptr ? t->faults : t->configured_faults;
    own->budgets = trials_budgets(t, &c->arena, own->budgets);
}
