#include "cli/commands.h"
#include "cli/config.h"
#include "cli/feeding.h"
#include "cli/inputs.h"
#include "cli/interrupt.h"
#include "cli/monitor.h"
#include "cli/preview.h"
#include "cli/replay_worker.h"
#include "cli/replaying.h"
#include "core/base/json.h"

struct replay_args {
    struct config_args config;
    struct monitor_args monitor;
    uint16_t port;
    word_list ids;
    bool allow_raw, again;
    struct feeding_args feeding;
    struct output_args output;
    struct replaying_args replaying;
    struct key_args key;
};

/* Leaves `*c` NULL at the end. */
static bool read_case(const struct replay_args *args, struct inputs *inputs, struct agent_case **c,
                      struct error *err)
{
    *c = inputs_next(inputs);
    if (!*c || (*c)->redacted || args->allow_raw)
        return true;
    error_set(err, "%s is not redacted, so the agent would see real personal data", inputs_path(inputs));
    return fail_hint(err, "capture again without --no-redact, or pass --allow-raw if it holds none");
}

/* Takes `first`. The cases before one that cannot be read are still played. */
static bool play_all(const struct replay_args *args, struct replaying *r, struct inputs *inputs,
                     struct agent_case *first, struct error *err)
{
    AUTO_CASE struct agent_case *next = first;
    bool readable = true;
    for (; readable && next; readable = read_case(args, inputs, &next, err))
        if (!replaying_play(r, TAKE(next), err))
            return false;
    struct error play_err;
    if (!replaying_flush(r, &play_err) || !replaying_collect_all(r, &play_err)) {
        *err = play_err;
        return false;
    }
    return readable && inputs_intact(inputs, err);
}

/* What the capture missed, the run misses too. The counters of an earlier replay are not this one's. */
static bool copy_accounts(const struct inputs *inputs, struct store_writer *writer, struct error *err)
{
    EACH (input, inputs->list) {
        slice_list accounts = input->reader ? store_accounts(input->reader) : (slice_list){0};
        EACH (account, accounts) {
            AUTO_ARENA struct arena scratch = {0};
            struct slice stage = json_text(&scratch, json_get(json_parse(&scratch, *account, NULL), "stage"));
            if (slice_is_one_of(stage, "capture redact watch store") &&
                !store_append_record(writer, *account, err))
                return false;
        }
    }
    return true;
}

static bool is_interrupted(void *user UNUSED)
{
    return interrupts_seen() > 0;
}

static struct replaying_setup setup_of(const struct invocation *call, const struct loaded_key *key)
{
    const struct replay_args *args = call->args;
    struct previewed *previewed = arena_new(call->arena, struct previewed);
    *previewed = (struct previewed){call->operands, args->allow_raw};
    return (struct replaying_setup){
        .call = call,
        .command = &replay_command,
        .args = &args->replaying,
        .output = &args->output,
        .key = key,
        .inputs = call->operands,
        .preview = {preview_fixtures, previewed},
        .port = args->port,
        .may_be_raw = args->allow_raw,
        .is_batch = true,
        .rewinds_all = args->again,
        .should_abandon = is_interrupted,
    };
}

static enum exit_status replay_with_key(const struct invocation *call, struct inputs *inputs,
                                        const struct loaded_key *key)
{
    const struct replay_args *args = call->args;
    struct error err, finish_err;
    AUTO_CASE struct agent_case *first = NULL;
    if (!read_case(args, inputs, &first, &err) || (!first && !inputs_intact(inputs, &err)))
        return report_error(&err);
    if (!first) {
        error_set(&err, "%s holds no case, so there is nothing to replay", inputs_path(inputs));
        error_hint(&err, "record some with `understudy capture`");
        return report_error(&err);
    }
    struct replaying_setup setup = setup_of(call, key);
    setup.inputs = inputs->files;
    struct replaying r;
    interrupts_catch(NULL);
    if (!replaying_start(&r, &setup, &err))
        return report_error(&err);
    if (r.live)
        live_model_print_estimate(r.live, call, args->ids, args->replaying.repeat);
    r.progress =
        progress_start("replaying", "cases", args->ids.count ? args->ids.count : inputs_case_count(inputs));
    bool whole = play_all(args, &r, inputs, TAKE(first), &err);
    whole = output_note_if_partial(r.writer, whole, args->ids.count, whole ? &err : &finish_err) && whole;
    whole = copy_accounts(inputs, r.writer, whole ? &err : &finish_err) && whole;
    bool finished = replaying_finish(&r, &finish_err);
    if (!whole || !finished) {
        enum exit_status status = report_error(whole ? &finish_err : &err);
        return interrupts_seen() ? EXIT_NOT_PASSED : status;
    }
    return repeats_all_passed(&r.repeats) ? EXIT_FINE : EXIT_NOT_PASSED;
}

/* With --case, a stream is read like a file, and nothing is taken from it. */
static bool is_worker(const struct invocation *call)
{
    const struct replay_args *args = call->args;
    EACH (path, call->operands)
        if (is_stream_url(*path))
            return args->ids.count == 0;
    return false;
}

static bool open_inputs(const struct invocation *call, struct inputs *inputs, struct error *err)
{
    const struct replay_args *args = call->args;
    return feeding_refuse_options(call, feeding_options, "name one nats://HOST:PORT/NAME, and no --case",
                                  err) &&
           inputs_open(inputs, call->arena, call->operands, args->ids, err);
}

static enum exit_status run(const struct invocation *call)
{
    const struct replay_args *args = call->args;
    struct error err;
    struct loaded_key key;
    AUTO_INPUTS struct inputs inputs = {
        .scenarios = {true, &call->world, .refuses_raw = !args->allow_raw, .tells_of_others = true}};
    if ((!is_worker(call) && !open_inputs(call, &inputs, &err)) ||
        !replaying_check(call, &args->replaying, args->port, &err) || !output_is_named(&args->output, &err) ||
        !key_load(call->arena, &args->key, &key, &err))
        return report_error(&err);
    enum exit_status status = is_worker(call) ? replay_as_worker(setup_of(call, &key), &args->feeding)
                                              : replay_with_key(call, &inputs, &key);
    key_wipe(&key.key);
    return status;
}

static const struct option_def own_options[] = {
    {.name = "port",
     .value = "N",
     .type = OPTION_PORT,
     .field = offsetof(struct replay_args, port),
     .help = "The port that the agent listens on, inside its sandbox"},
    {.name = "case",
     .value = "ID",
     .type = OPTION_TEXTS,
     .field = offsetof(struct replay_args, ids),
     .help = "Replay only this case; the start of its id will do. May be repeated"},
    {.name = "again",
     .type = OPTION_FLAG,
     .field = offsetof(struct replay_args, again),
     .help = "Hold the cases of a run to what they were played from, even if they had no faults or scenario"},
    {.name = "allow-raw",
     .type = OPTION_FLAG,
     .field = offsetof(struct replay_args, allow_raw),
     .help = "Accept cases that are not redacted. The run then counts as not redacted either"},
    {.name = "propose-ignores",
     .type = OPTION_FLAG,
     .field = offsetof(struct replay_args, replaying.proposes_ignores),
     .help = "With production's own release: end with an `ignore:` section for the fields that differed"},
    {0},
};

static const struct option_group groups[] = {
    {own_options, 0},
    {output_options, offsetof(struct replay_args, output)},
    {output_rotation_options, offsetof(struct replay_args, output)},
    {feeding_options, offsetof(struct replay_args, feeding)},
    {replaying_options, offsetof(struct replay_args, replaying)},
    {trial_options, offsetof(struct replay_args, replaying.trial)},
    {live_model_options, offsetof(struct replay_args, replaying.live)},
    {world_options, offsetof(struct replay_args, replaying.world)},
    {key_options, offsetof(struct replay_args, key)},
    {monitor_options, offsetof(struct replay_args, monitor)},
    {notify_options, offsetof(struct replay_args, monitor)},
    {config_options, offsetof(struct replay_args, config)},
    {0},
};

const struct command replay_command = {
    .name = "replay",
    .summary = "Play recorded cases into a sandboxed agent, and say what it would have done",
    .usage = "FIXTURE... --port N [OPTIONS] -o RUN -- COMMAND...",
    .description =
        "Starts COMMAND in a sandbox with no way out and sends it each recorded turn. Its calls are "
        "answered from the recording, and its actions are written down; only a test tenant that you name "
        "executes any. Prints a line "
        "for each case that is not the same as in production, and exits with 1 unless every case passed.\n\n"
        "Given a nats:// URL it is a worker: any number share the stream's cases, each acknowledged once its "
        "verdict is stored.",
    .examples = "understudy replay cases.jsonl.zst --port 8080 -o run.jsonl.zst -- node agent.mjs\n"
                "understudy replay fixtures/ --port 8000 --case 3f9a -o runs/ -- python3 agent.py\n"
                "understudy replay nats://queue:4222/cases --drain --port 8080 -o runs/ -- node agent.mjs\n",
    .groups = groups,
    .args_size = sizeof(struct replay_args),
    .takes_operands = true,
    .takes_agent_command = true,
    .run = run,
};
