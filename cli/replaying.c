#include "cli/replaying.h"

#include "cli/again.h"
#include "cli/budgets.h"
#include "cli/replaying_monitor.h"
#include "cli/resources.h"
#include "cli/signing.h"
#include "cli/tenants.h"
#include "cli/verdict_text.h"
#include "core/base/clock.h"
#include "replay/webhooks/webhooks.h"

#include <inttypes.h>

enum { MAX_PRINTED_COMMANDS = 20 };

uint64_t replaying_cases_done(const struct replaying *r)
{
    uint64_t done = r->judged / (r->repeats.each * trials_seed_count(&r->trials));
    return done < r->accepted ? done : r->accepted;
}

struct counter replaying_skipped(const struct replaying *r)
{
    return (struct counter){
        "cases_without_turns", "cases hold only calls that belong to no turn, and were skipped",
        "they are production's own background work, or the capture could not place them", r->without_turns};
}

static bool on_wait(void *user)
{
    struct replaying *r = user;
    progress_update(&r->progress, replaying_cases_done(r) + r->without_turns);
    replaying_monitor_tick(r);
    if (!r->write_failed && !r->setup.is_worker)
        r->write_failed = !store_tick(r->writer, clock_monotonic_ns(), &r->write_err);
    return !r->write_failed && !r->setup.should_abandon(r->setup.user);
}

/* Leaves out NULLs, and ends in one. */
static const char *const *joined(struct arena *arena, word_list words)
{
    word_list all = {0};
    EACH (word, words)
        if (*word)
            *list_push(arena, &all) = *word;
    *list_push(arena, &all) = NULL;
    return all.items;
}

struct replay_options replaying_options_for(const struct replaying_setup *setup, const struct world *world,
                                            struct live *live, word_list env, word_list hidden)
{
    struct arena *arena = setup->call->arena;
    give_dummy(arena, &env, setup->args->voice.key_env);
    *list_push(arena, &hidden) = signing_key_file(arena, signing_key_among(setup->args->signs));
    output_add_stream_secrets(setup->output, arena, &hidden);
    struct replay_options options = {
        .world = world,
        .sandbox = {.command = setup->call->agent_command,
                    .hidden = joined(arena, hidden),
                    .env = joined(arena, env)},
        .port = setup->port,
        .key = &setup->key->key,
        .rules = setup->call->rules,
        .start_timeout_ns = setup->args->start_timeout_ns,
        .turn_timeout_ns = setup->args->turn_timeout_ns,
        .quiet_ns = setup->args->quiet_ns,
        .linger_ns = setup->args->linger_ns,
        .is_fresh = setup->args->fresh,
        .keeps_timing = setup->args->recorded_timing,
        .live = live,
        .each_turn = setup->args->live.each_turn,
        .preview = setup->preview,
        .patience = setup->patience,
        .voice = setup->args->voice,
    };
    options.sandbox.shifts_clock = setup->args->clock == AGENT_CLOCK_RECORDED;
    EACH (service, setup->args->services)
        *list_push(arena, &options.sandbox.services.list) = *service;
    EACH (command, setup->args->setup)
        *list_push(arena, &options.sandbox.services.list) = *command;
    return options;
}

static bool start_agents(struct replaying *r, const struct replaying_setup *setup, struct error *err)
{
    struct arena *arena = setup->call->arena;
    struct output_args output = *setup->output;
    output.signing_key = signing_key_among(setup->args->signs);
    *list_push(arena, &r->setup.inputs) = setup->key->path;
    resources_list_files(r->world, arena, &r->setup.inputs, true);
    struct store_target target = {
        .inputs = r->setup.inputs.items,
        .input_count = r->setup.inputs.count,
        .redacted = !setup->may_be_raw,
        .key_id = slice_of(setup->key->key.id),
        .provenance = provenance_record(setup->call, setup->command->name, r->world, setup->inputs,
                                        setup->args->labels),
    };
    if (setup->is_worker)
        target.rotation =
            output.rotation; /* with no `on_trouble`: it would rather wait than drop a verdict */
    else if (setup->is_beside_production)
        output_make_lasting(&output, &target);
    word_list env = setup->args->env;
    r->world->prices = budgets_prices(setup->call, setup->args->live.price);
    if (!budgets_suit(r->world, trials_budgets(&r->trials, arena, S("")), err) ||
        !live_model_open(setup->call, &setup->args->live, &env, &r->live, err))
        return false;
    r->writer = output_open(&output, target, err);
    if (!r->writer) {
        live_free(r->live);
        return false;
    }
    word_list hidden = r->setup.inputs;
    *list_push(arena, &hidden) = output_to_hide(r->writer, setup->call->agent_command);
    struct replay_options options = replaying_options_for(setup, r->world, r->live, env, hidden);
    options.on_wait = on_wait;
    options.user = r;
    if (setup->is_batch && trials_seed_count(&r->trials) > 1)
        options.swept_plays = trials_seed_count(&r->trials) * r->repeats.each;
    r->ledger = boundary_apply(arena, &setup->args->boundary, &options);
    replaying_monitor_start(r);
    if (replaying_read_headers(arena, setup->args, &options, err) &&
        webhooks_open(arena, r->world, options.signers, err))
        r->pool = pool_new(&options, setup->args->jobs, err);
    if (!r->pool) {
        ledger_free(r->ledger);
        store_discard(r->writer);
        live_free(r->live);
    }
    return r->pool;
}

bool replaying_start(struct replaying *r, const struct replaying_setup *setup, struct error *err)
{
    *r = (struct replaying){.setup = *setup, .repeats = {.each = setup->args->repeat}};
    if (!trials_read(&r->trials, setup->call, &setup->args->trial, err) ||
        !tenants_prepare(setup->call, (struct tenant_use){setup->args->jobs, setup->is_beside_production},
                         err))
        return false;
    r->world = world_load(setup->call, &setup->args->world, &setup->key->key, err);
    if (r->world && !start_agents(r, setup, err))
        world_release(TAKE(r->world));
    if (r->world) {
        r->redactor = redactor_new(&setup->key->key);
        redactor_follow(r->redactor, setup->call->rules);
    }
    return r->world;
}

FILE *replaying_results(const struct replaying *r)
{
    return strcmp(r->setup.output->path, "-") == 0 ? stderr : stdout;
}

static void print_mistyped(const struct agent_case *c)
{
    EACH (warning, c->verdict->warnings) {
        if (!c->verdict->passed || !slice_ends_with(*warning, S(MAY_BE_MISTYPED)))
            continue;
        progress_clear();
        print_styled(stderr, STYLE_WARNING, "warning: %.*s: %.*s", FMT(c->id), FMT(*warning));
        fputc('\n', stderr);
    }
}

static void tally(struct replaying *r, struct agent_case *c)
{
    const struct verdict *verdict = c->verdict;
    r->judged++;
    replaying_monitor_case(r, c);
    repeats_count(&r->repeats, r->setup.call->arena, c, r->world);
    sweep_count(&r->sweep, r->setup.call->arena, c);
    noise_count(&r->noise, r->setup.call->arena, c, r->setup.args->proposes_ignores);
    r->outcomes[verdict->outcome]++;
    r->passed += verdict->passed;
    r->with_violation += verdict->violations.count > 0;
    if (!verdict->passed && !r->first_failed_id.len)
        r->first_failed_id = arena_copy(r->setup.call->arena, c->id);
    if (r->setup.prints_every_case || !verdict->passed || verdict->outcome != OUTCOME_SAME) {
        progress_clear();
        /* It is stored by now, and what is printed names the paths as they were typed. */
        bool shows_command = !verdict->passed && r->judged - r->passed <= MAX_PRINTED_COMMANDS;
        c->verdict->command = shows_command ? again_command(r, c, false) : S("");
        print_verdict_line(replaying_results(r), c);
        print_agent_output(replaying_results(r), verdict, 4);
        if (!verdict->passed && r->judged - r->passed == MAX_PRINTED_COMMANDS + 1)
            fputs("    from here on, the run alone holds the command that replays each failure\n",
                  replaying_results(r));
        fflush(replaying_results(r));
    }
    print_mistyped(c);
}

bool replaying_collect(struct replaying *r, struct error *err)
{
    AUTO_CASE struct agent_case *played = NULL;
    bool well = pool_take(r->pool, &played, err);
    if (r->write_failed) {
        *err = r->write_err;
        return false;
    }
    if (!well || !played)
        return well;
    if (!r->setup.on_played)
        return replaying_keep(r, played, err);
    r->setup.on_played(r->setup.user, TAKE(played));
    return true;
}

bool replaying_keep(struct replaying *r, struct agent_case *played, struct error *err)
{
    outdated_flag(&r->outdated, r->setup.call->arena, r->setup.args->labels, played);
    played->verdict->command = played->verdict->passed ? S("") : again_command(r, played, true);
    struct slice identity = played->receipt.len
                                ? arena_printf(&played->arena, "%.*s %" PRIu64 " %u", FMT(played->receipt),
                                               played->trial.seed, played->repeat)
                                : S("");
    if (!store_append_once(r->writer, played, identity, err))
        return false;
    tally(r, played);
    return true;
}

bool replaying_collect_all(struct replaying *r, struct error *err)
{
    while (pool_pending(r->pool))
        if (!replaying_collect(r, err))
            return false;
    return true;
}

static void print_summary(const struct replaying *r, const char *path)
{
    FILE *to = replaying_results(r);
    outdated_print(to, &r->outdated);
    bool is_sweep = trials_seed_count(&r->trials) > 1;
    sweep_print(to, &r->sweep, is_sweep);
    repeats_print(to, &r->repeats);
    noise_print_hidden(to, &r->noise);
    print_styled(to, repeats_all_passed(&r->repeats) ? STYLE_GOOD : STYLE_BAD, "%s of %s %s%s passed",
                 count_text(r->passed).text, count_text(r->judged).text,
                 is_sweep || r->repeats.has_quorum ? "play"
                 : r->repeats.each > 1             ? "repeat"
                                                   : "case",
                 plural(r->judged));
    const char *separator = ": ";
    for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (r->outcomes[outcome]) {
            fprintf(to, "%s%s %s", separator, count_text(r->outcomes[outcome]).text, outcome_names[outcome]);
            separator = ", ";
        }
    }
    if (r->with_violation)
        fprintf(to, "; %s with a violation", count_text(r->with_violation).text);
    fputc('\n', to);
    fflush(to);
    print_styled(stderr, STYLE_PLAIN, "wrote %s", path);
    if (r->first_failed_id.len)
        print_styled(stderr, STYLE_PLAIN, "; read a case with: understudy show %s %.*s", path,
                     FMT(r->first_failed_id));
    fputc('\n', stderr);
}

bool replaying_finish(struct replaying *r, struct error *err)
{
    pool_stop(r->pool);
    case_free(TAKE(r->held));
    redactor_free(TAKE(r->redactor));
    repeats_close(&r->repeats, r->setup.call->arena);
    progress_clear();
    struct counter skipped = replaying_skipped(r);
    print_counters(stderr, (struct counters){&skipped, 1});
    print_counters(stderr, pool_counters(r->pool));
    slice_list outside_calls = pool_gather(r->pool, replayer_outside_calls);
    EACH (call, outside_calls) {
        print_styled(stderr, STYLE_WARNING, "  outside any case: %.*s", FMT(*call));
        fputc('\n', stderr);
    }
    bool is_a_run = r->judged || r->setup.is_worker;
    bool stored = is_a_run && store_append_counters(r->writer, "replay", pool_counters(r->pool), err) &&
                  store_append_counters(r->writer, "input", (struct counters){&skipped, 1}, err);
    stored = stored && output_conclude(r->writer, &r->lost_output, err);
    pool_free(TAKE(r->pool));
    tenants_print_problems(r->world);
    world_release(TAKE(r->world));
    stored = stored && replaying_monitor_finish(r, err) && boundary_report(r->ledger, r->writer, err);
    ledger_free(TAKE(r->ledger));
    stored = (!r->live || live_model_finish(r->live, r->writer, err)) && stored;
    live_free(TAKE(r->live));
    if (!stored)
        store_discard(TAKE(r->writer));
    if (!is_a_run) {
        error_set(err, "no case was replayed, so nothing is known about this agent");
        return fail_hint(
            err, "a case needs a turn: check that --port was the agent's when its traffic was captured");
    }
    if (!stored)
        return false;
    const char *path = arena_copy(r->setup.call->arena, slice_of(store_writer_path(r->writer))).ptr;
    if (!store_close(TAKE(r->writer), err))
        return false;
    if (r->judged)
        print_summary(r, path);
    else
        fputs("no case came to this worker\n", stderr);
    if (r->judged && r->setup.args->proposes_ignores)
        noise_print_proposal(replaying_results(r), &r->noise, &r->setup.call->world);
    return true;
}
