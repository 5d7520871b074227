#include "cli/commands.h"
#include "cli/config.h"
#include "cli/inputs.h"
#include "cli/interrupt.h"
#include "cli/preview.h"
#include "cli/replaying.h"
#include "cli/terminal.h"
#include "replay/rewind/rewind.h"

struct shrink_args {
    struct config_args config;
    uint16_t port;
    word_list ids;
    bool allow_raw;
    struct output_args output;
    struct replaying_args replaying;
    struct key_args key;
};

struct shrinking {
    struct replaying replaying;
    struct arena *arena;
    struct agent_case *source, *latest, *smallest;
    slice_list ways; /* in which the case failed at first */
    uint64_t plays;
};

static bool holds(slice_list list, struct slice wanted)
{
    EACH (item, list)
        if (slice_equal(*item, wanted))
            return true;
    return false;
}

/* Figures and values are left out, since they change with the number of faults. */
static slice_list ways_of_failing(struct arena *arena, const struct verdict *v)
{
    slice_list ways = {0};
    if (v->passed)
        return ways;
    EACH (violation, v->violations)
        *list_push(arena, &ways) = arena_copy(arena, violation->kind);
    EACH (expectation, v->expectations)
        if (!expectation->met)
            *list_push(arena, &ways) = arena_copy(arena, expectation->text);
    /* Under faults an action may go missing without failing the case, so that counts only by itself. */
    for (int pass = 0; pass < 2 && !ways.count && v->outcome != OUTCOME_ERROR; pass++)
        EACH (d, v->differences)
            if (pass || d->kind != DIFFERENCE_MISSING)
                *list_push(arena, &ways) =
                    arena_printf(arena, "%d %.*s %.*s%.*s %.*s", (int)d->kind, FMT(d->method), FMT(d->host),
                                 FMT(d->target), FMT(d->operation));
    if (!ways.count)
        *list_push(arena, &ways) = slice_of(outcome_names[v->outcome]);
    return ways;
}

/* By its first way: a case that paid twice for two orders shrinks to one of them. */
static bool fails_alike(const struct shrinking *s, struct agent_case *played)
{
    slice_list ways = ways_of_failing(&played->arena, played->verdict);
    return s->ways.count ? holds(ways, s->ways.items[0]) : ways.count > 0;
}

static void on_played(void *user, struct agent_case *played)
{
    struct shrinking *s = user;
    case_free(s->latest);
    s->latest = played;
}

static bool is_interrupted(void *user UNUSED)
{
    return interrupts_seen() > 0;
}

/* The pool gives each play of a case an agent that has not met it. */
static bool try_faults(struct shrinking *s, struct slice faults, bool *fails, struct error *err)
{
    struct agent_case *c = repeat_of(s->source, err);
    if (!c)
        return false;
    c->trial.faults = faults;
    pool_give(s->replaying.pool, c, 0);
    s->plays++;
    if (!replaying_collect_all(&s->replaying, err))
        return false;
    *fails = fails_alike(s, s->latest);
    if (*fails || !s->smallest) {
        case_free(s->smallest);
        s->smallest = TAKE(s->latest);
    }
    return true;
}

static struct slice without(struct arena *arena, slice_list faults, size_t start, size_t count)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < faults.count; i++)
        if (i < start || i >= start + count)
            buffer_printf(&text, "%s%.*s", text.len ? "," : "", FMT(faults.items[i]));
    return buffer_move(&text, arena);
}

static slice_list met_by_smallest(struct shrinking *s)
{
    slice_list met = faults_met(s->arena, s->smallest);
    EACH (fault, met)
        *fault = arena_copy(s->arena, *fault);
    return met;
}

/*
 * Drops ever shorter stretches, until no one fault can go. Without one fault the agent makes other calls, so
 * after each success the list is read anew from what that play met.
 */
static bool drop_faults(struct shrinking *s, slice_list *faults, struct error *err)
{
    for (size_t stretch = faults->count; stretch;) {
        size_t before = faults->count;
        for (size_t start = 0; start < faults->count;) {
            bool fails = false;
            size_t count = faults->count;
            if (!try_faults(s, without(s->arena, *faults, start, stretch), &fails, err))
                return false;
            if (fails)
                *faults = met_by_smallest(s);
            start += faults->count < count ? 0 : stretch;
        }
        stretch = stretch == 1 ? faults->count < before : (stretch + 1) / 2;
    }
    return true;
}

static bool shrink(struct shrinking *s, bool *fails, struct error *err)
{
    if (!try_faults(s, s->source->trial.faults, fails, err))
        return false;
    FILE *to = replaying_results(&s->replaying);
    if (!*fails) {
        fputs(s->smallest->verdict->passed ? "the case does not fail again, so there is nothing to shrink\n"
                                           : "the case now fails in another way, so it was not shrunk\n",
              to);
        return true;
    }
    s->ways = s->ways.count ? s->ways : ways_of_failing(s->arena, s->smallest->verdict);
    slice_list faults = met_by_smallest(s);
    size_t at_first = faults.count;
    bool fails_pinned = true;
    if (at_first && !try_faults(s, without(s->arena, faults, 0, 0), &fails_pinned, err))
        return false;
    *fails = fails_pinned;
    if (!fails_pinned) {
        fputs("the case does not fail again under the same faults: try --repeat with `replay`\n", to);
        return true;
    }
    if (!drop_faults(s, &faults, err))
        return false;
    if (faults.count)
        fprintf(to, "%zu of %zu fault%s make%s it fail, found in %s plays:\n", faults.count, at_first,
                plural(at_first), faults.count == 1 ? "s" : "", count_text(s->plays).text);
    else
        fputs("the case fails in the same way with no fault at all\n", to);
    EACH (fault, faults) {
        print_styled(to, STYLE_ACCENT, "  %.*s", FMT(*fault));
        fputc('\n', to);
    }
    return true;
}

/* Of a run, the first failure; under the seed, if one is given. Of a fixture, its only case. */
static bool choose_case(struct shrinking *s, struct inputs *inputs, const struct trials *trials,
                        struct error *err)
{
    for (struct agent_case *next; (next = inputs_next(inputs));) {
        AUTO_CASE struct agent_case *c = next;
        bool is_played = case_was_on_trial(c) && c->verdict;
        if (!case_is_replayable(c) ||
            (is_played && (c->verdict->passed || (trials->has_seeds && c->trial.seed != trials->first_seed))))
            continue;
        if (s->source) {
            error_set(err, "%s holds more than one case", inputs_path(inputs));
            return fail_hint(err, "choose one with --case ID");
        }
        s->source = TAKE(c);
        if (is_played)
            break;
    }
    if (!inputs_intact(inputs, err))
        return false;
    if (s->source)
        return true;
    error_set(err, "%s holds no such case that failed", inputs_path(inputs));
    return fail_hint(err, "`understudy ls RUN --outcome failed` lists those that did");
}

static bool prepare(struct shrinking *s, const struct invocation *call, struct inputs *inputs,
                    struct error *err)
{
    const struct shrink_args *args = call->args;
    struct trials trials;
    if (!trials_read(&trials, call, &args->replaying.trial, err))
        return false;
    if (trials_seed_count(&trials) > 1 || args->replaying.repeat > 1)
        return fail(err, "shrink takes one seed and no --repeat: find a failure with `replay` first");
    if (!choose_case(s, inputs, &trials, err))
        return false;
    if (!s->source->redacted && !args->allow_raw)
        return fail(err, "%s is not redacted: pass --allow-raw if it holds no personal data",
                    inputs_path(inputs));
    if (case_was_on_trial(s->source)) {
        if (!trials.faults.ptr && s->source->verdict)
            s->ways = ways_of_failing(s->arena, s->source->verdict);
        case_rewind(s->source);
    }
    if (trials.has_seeds)
        s->source->trial.seed = trials.first_seed;
    trials_apply(&trials, s->source);
    if (s->source->trial.faults.len)
        return faults_check_tools(s->source->trial.faults, call->world.tools, err);
    error_set(err, "the case has no faults to shrink");
    return fail_hint(err, "give a run that was played under some, or add --seed and --faults");
}

static enum exit_status shrink_with_key(struct shrinking *s, const struct invocation *call,
                                        const struct loaded_key *key)
{
    const struct shrink_args *args = call->args;
    struct replaying_setup setup = {
        .call = call,
        .command = &shrink_command,
        .args = &args->replaying,
        .output = &args->output,
        .key = key,
        .inputs = call->operands,
        .preview = {preview_fixtures, &(struct previewed){call->operands, args->allow_raw}},
        .port = args->port,
        .may_be_raw = args->allow_raw,
        .should_abandon = is_interrupted,
        .on_played = on_played,
        .user = s,
    };
    struct error err, finish_err;
    interrupts_catch(NULL);
    if (!replaying_start(&s->replaying, &setup, &err))
        return report_error(&err);
    bool shrunk = false, whole = shrink(s, &shrunk, &err);
    whole = (!s->smallest || replaying_keep(&s->replaying, s->smallest, whole ? &err : &finish_err)) && whole;
    if (!replaying_finish(&s->replaying, &finish_err) || !whole)
        return report_error(whole ? &finish_err : &err);
    return shrunk ? EXIT_FINE : EXIT_NOT_PASSED;
}

static enum exit_status run(const struct invocation *call)
{
    const struct shrink_args *args = call->args;
    struct error err;
    struct loaded_key key = {0};
    struct shrinking s = {.arena = call->arena};
    AUTO_INPUTS struct inputs inputs = {0};
    bool ready = inputs_open(&inputs, call->arena, call->operands, args->ids, &err) &&
                 replaying_check(call, &args->replaying, args->port, &err) &&
                 output_is_named(&args->output, &err) && prepare(&s, call, &inputs, &err) &&
                 key_load(call->arena, &args->key, &key, &err);
    enum exit_status status = ready ? shrink_with_key(&s, call, &key) : report_error(&err);
    key_wipe(&key.key);
    case_free(s.source);
    case_free(s.latest);
    case_free(s.smallest);
    return status;
}

static const struct option_def own_options[] = {
    {.name = "port",
     .value = "N",
     .type = OPTION_PORT,
     .field = offsetof(struct shrink_args, port),
     .help = "The port that the agent listens on, inside its sandbox"},
    {.name = "case",
     .value = "ID",
     .type = OPTION_TEXTS,
     .field = offsetof(struct shrink_args, ids),
     .help = "The case to shrink (default: the run's first failure)"},
    {.name = "allow-raw",
     .type = OPTION_FLAG,
     .field = offsetof(struct shrink_args, allow_raw),
     .help = "Accept a case that is not redacted"},
    {0},
};

static const struct option_group groups[] = {
    {own_options, 0},
    {output_options, offsetof(struct shrink_args, output)},
    {trial_options, offsetof(struct shrink_args, replaying.trial)},
    {replaying_options, offsetof(struct shrink_args, replaying)},
    {world_options, offsetof(struct shrink_args, replaying.world)},
    {key_options, offsetof(struct shrink_args, key)},
    {config_options, offsetof(struct shrink_args, config)},
    {0},
};

const struct command shrink_command = {
    .name = "shrink",
    .summary = "Cut a failure down to the fewest faults that still cause it",
    .usage = "RUN [--case ID] [--seed N] --port N [OPTIONS] -o RUN -- COMMAND...",
    .description =
        "Plays a failed case again with fewer and fewer of its faults, until none can go without the "
        "failure going too. Prints those that are left, and writes that play. Exits with 1 if the case "
        "does not fail again in the same way.",
    .examples = "understudy shrink run.jsonl.zst --case 3f9a --seed 4187 --port 8080 -o small.jsonl.zst -- "
                "node agent.mjs\n",
    .groups = groups,
    .args_size = sizeof(struct shrink_args),
    .takes_operands = true,
    .takes_agent_command = true,
    .run = run,
};
