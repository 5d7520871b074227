/* Which plays a case stands for: one for each seed, repeat and try. */
#include "cli/replaying.h"
#include "cli/tenants.h"
#include "cli/terminal.h"
#include "replay/rewind/rewind.h"

/* Plays the case under the seed that it has. */
static bool play_copies(struct replaying *r, const struct agent_case *source, struct parcel *packed,
                        uint64_t tries, unsigned first_repeat, struct error *err)
{
    for (unsigned repeat = 0; repeat < tries * r->repeats.each; repeat++) {
        while (!pool_has_room(r->pool))
            if (!replaying_collect(r, err))
                return false;
        pool_give_copy(r->pool, source, packed, first_repeat + repeat);
    }
    return true;
}

static bool play_own_seed(struct replaying *r, const struct agent_case *source, uint64_t tries,
                          unsigned first_repeat, struct error *err)
{
    AUTO_PARCEL struct parcel *packed = parcel_of(source);
    return play_copies(r, source, packed, tries, first_repeat, err);
}

static uint64_t tries_of(const struct replaying *r, struct agent_case *c)
{
    struct error reported_by_the_play;
    const struct scenario *scenario = scenario_of(&c->arena, c, r->world, &reported_by_the_play);
    return scenario && scenario->tries ? scenario->tries : 1;
}

/* Plays the seeds still due below `end`. */
static bool play_seeds(struct replaying *r, struct agent_case *c, uint64_t end, struct error *err)
{
    AUTO_PARCEL struct parcel *packed = NULL;
    for (uint64_t tries = tries_of(r, c); r->next_seed < end && r->next_seed <= r->trials.last_seed;) {
        c->trial.seed = r->next_seed++;
        packed = packed ? packed : parcel_of(c);
        if (!play_copies(r, c, packed, tries, 0, err))
            return false;
    }
    return true;
}

bool replaying_flush(struct replaying *r, struct error *err)
{
    AUTO_CASE struct agent_case *held = TAKE(r->held);
    return !held || play_seeds(r, held, UINT64_MAX, err);
}

/* A run may hold a case under many seeds. Those that it holds are played from their own, and the rest once.
 */
static bool play_chosen_seeds(struct replaying *r, struct agent_case *c, unsigned first_repeat,
                              struct error *err)
{
    uint64_t own = c->trial.seed;
    if (!r->held)
        r->next_seed = r->trials.first_seed;
    case_free(r->held);
    r->held = c;
    if (own < r->trials.first_seed || own > r->trials.last_seed)
        return true;
    if (!play_seeds(r, c, own, err))
        return false;
    r->next_seed = own < r->next_seed ? r->next_seed : own + 1;
    c->trial.seed = own;
    return play_own_seed(r, c, 1, first_repeat, err);
}

static bool lacks_configuration(const struct world *world, const struct agent_case *played)
{
    EACH (turn, played->turns)
        EACH (call, turn->calls)
            if ((call->tool.len && !world->tools) ||
                (call->answered_by == ANSWERED_BY_CONTRACT && !world_contract(world, call->request->host)))
                return true;
    return false;
}

/* A rule that is not there cannot be broken again, and the case would pass for the wrong reason. */
static bool check_configuration(struct replaying *r, const struct agent_case *played, struct error *err)
{
    if (!lacks_configuration(r->world, played))
        return true;
    if (played->verdict && played->verdict->violations.count) {
        error_set(err, "case %.*s had a violation under tools or contracts that are not configured here",
                  FMT(played->id));
        return fail_hint(err, "give the configuration that the run was made with: -c FILE");
    }
    if (!r->has_warned)
        fputs("the run was made with tools or contracts that are not configured here, so it may play "
              "differently\n",
              stderr);
    r->has_warned = true;
    return true;
}

bool replaying_play(struct replaying *r, struct agent_case *c, struct error *err)
{
    AUTO_CASE struct agent_case *source = c;
    bool is_rewound = case_was_on_trial(source) || (r->setup.rewinds_all && source->baseline.count);
    if (is_rewound && !check_configuration(r, source, err))
        return false;
    if (is_rewound)
        case_rewind(source);
    source->baseline = (turn_list){0};
    tenants_notice(r->world, source);
    if (!case_is_replayable(source)) {
        r->without_turns++;
        return true;
    }
    r->accepted++;
    trials_apply(&r->trials, source);
    if (!faults_check_tools(source->trial.faults, r->world->tools, err) ||
        (r->held && !(is_rewound && slice_equal(r->held->id, source->id)) && !replaying_flush(r, err)))
        return false;
    uint64_t tries = is_rewound ? 1 : tries_of(r, source);
    unsigned first_repeat = is_rewound ? source->repeat * (unsigned)r->repeats.each : 0;
    if (r->trials.has_seeds && is_rewound)
        return play_chosen_seeds(r, TAKE(source), first_repeat, err);
    r->next_seed = r->trials.first_seed;
    if (r->trials.has_seeds)
        return play_seeds(r, source, UINT64_MAX, err);
    if (tries * r->repeats.each > 1)
        return play_own_seed(r, source, tries, first_repeat, err);
    /* The usual case needs no copy. */
    while (!pool_has_room(r->pool))
        if (!replaying_collect(r, err))
            return false;
    pool_give(r->pool, TAKE(source), first_repeat);
    return true;
}
