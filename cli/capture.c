#include "cli/capturing.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/interrupt.h"
#include "cli/key.h"
#include "cli/monitor.h"
#include "cli/output.h"
#include "cli/privileges.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "core/base/clock.h"

#include <signal.h>

struct capture_args {
    struct config_args config;
    struct monitor_args monitor;
    struct capturing_args capturing;
    struct output_args output;
    struct key_args key;
    bool no_redact;
};

struct recording {
    struct capturing *capturing;
    struct store_writer *writer;
    struct progress progress;
};

static struct capturing *_Atomic to_stop;

static void stop_capturing(void)
{
    capturing_stop(to_stop);
}

/* There is nothing left to stop, and the last write should not be cut short. */
static void ignore_signals(void)
{
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
}

static bool write_case(void *user, struct agent_case *taken, struct error *err)
{
    struct recording *recording = user;
    AUTO_CASE struct agent_case *c = taken;
    return store_append(recording->writer, c, err) &&
           (c->arena.held_bytes <= LARGE_CASE_BYTES || store_flush(recording->writer, err));
}

static bool tick(void *user, const struct capture_progress *now, struct error *err)
{
    struct recording *recording = user;
    recording->progress.total = now->total_bytes;
    progress_update(&recording->progress,
                    recording->progress.unit ? now->turns + now->calls : now->done_bytes);
    if (monitor_is_wanted())
        output_publish(recording->writer);
    if (recording->progress.unit)
        capturing_update_account(recording->capturing, recording->writer);
    /* A file can be read again after a crash. Leaving the clock out makes its fixture the same each time. */
    return now->total_bytes || store_tick(recording->writer, clock_monotonic_ns(), err);
}

/* Takes the writer. */
static bool keep_output(struct capturing *capturing, struct store_writer *writer, bool raw, bool *lost,
                        struct error *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice path = arena_copy(&arena, slice_of(store_writer_path(writer)));
    if (!output_conclude(writer, lost, err) || !capturing_store_account(capturing, writer, err)) {
        store_discard(writer);
        return false;
    }
    if (!store_close(writer, err))
        return false;
    print_styled(stderr, raw ? STYLE_WARNING : STYLE_PLAIN, "wrote %s%s", path.ptr,
                 raw ? ", not redacted: it holds whatever personal data and credentials the traffic did"
                     : "");
    fputc('\n', stderr);
    return true;
}

/* Takes the writer. */
static enum exit_status record(const struct capture_args *args, struct capturing *capturing,
                               struct store_writer *writer)
{
    static const struct capture_events events = {.on_case = write_case, .on_tick = tick};
    const char *live_on =
        args->capturing.listen ? capturing_listening_on(capturing) : args->capturing.interface;
    struct recording recording = {
        .capturing = capturing,
        .writer = writer,
        .progress =
            live_on ? progress_start("capturing", "exchanges", 0) : progress_start("reading", NULL, 0),
    };
    to_stop = capturing;
    interrupts_catch(stop_capturing);
    output_publish(writer);
    monitor_serve();
    if (live_on) {
        monitor_log_losses();
        print_styled(stderr, STYLE_PLAIN, "capturing on %s; press Ctrl-C to finish", live_on);
        fputc('\n', stderr);
    }
    struct error run_err, err;
    bool whole = capturing_run(capturing, &events, &recording, &run_err);
    ignore_signals();
    capturing_print_summary(capturing);

    bool lost = false, kept = capturing_check_found_turns(capturing, &err);
    if (kept)
        kept = keep_output(capturing, writer, args->no_redact, &lost, &err);
    else
        store_discard(writer);
    if (!whole)
        return report_error(&run_err);
    if (!kept)
        return report_error(&err);
    return lost ? output_report_loss() : EXIT_FINE;
}

static enum exit_status capture_with_key(const struct invocation *call, const struct privileges *privileges,
                                         const struct loaded_key *key)
{
    const struct capture_args *args = call->args;
    struct error err;
    struct capturing *capturing = capturing_open(&args->capturing, &key->key, call->rules,
                                                 args->no_redact ? CASES_RAW : CASES_REDACTED, &err);
    if (!capturing)
        return report_error(&err);
    capturing_name_tools(capturing, &call->world);
    capturing_reload_on_hangup(capturing, call);
    AUTO_ARENA struct arena arena = {0};
    word_list inputs = {0};
    *list_push(&arena, &inputs) = key->path;
    EACH (file, args->capturing.files)
        *list_push(&arena, &inputs) = *file;
    struct store_target target = {
        .inputs = inputs.items,
        .input_count = inputs.count,
        .redacted = !args->no_redact,
        .key_id = slice_of(key->key.id),
    };
    if (args->capturing.files.count == 0)
        output_make_lasting(&args->output, &target);
    struct store_writer *writer =
        privileges_drop(privileges, &err) ? output_open(&args->output, target, &err) : NULL;
    enum exit_status status = writer ? record(args, capturing, writer) : report_error(&err);
    capturing_close(capturing);
    return status;
}

static enum exit_status run(const struct invocation *call)
{
    const struct capture_args *args = call->args;
    struct error err;
    struct loaded_key key;
    struct privileges privileges;
    if (!output_is_named(&args->output, &err) ||
        !privileges_plan(&privileges, call, args->capturing.user, !args->capturing.files.count, &err) ||
        !privileges_load_key(&privileges, &args->key, &key, &err))
        return report_error(&err);
    if (key.created) {
        print_styled(stderr, STYLE_PLAIN, "made a key in %s; keep it, since replay needs the same one",
                     key.path);
        fputc('\n', stderr);
    }
    enum exit_status status = capture_with_key(call, &privileges, &key);
    key_wipe(&key.key);
    return status;
}

static const struct option_def own_options[] = {
    {.name = "no-redact",
     .type = OPTION_FLAG,
     .field = offsetof(struct capture_args, no_redact),
     .help = "Keep personal data and credentials as they were sent"},
    {0},
};

static const struct option_group groups[] = {
    {capturing_options, offsetof(struct capture_args, capturing)},
    {output_options, offsetof(struct capture_args, output)},
    {output_rotation_options, offsetof(struct capture_args, output)},
    {output_signing_options, offsetof(struct capture_args, output)},
    {key_options, offsetof(struct capture_args, key)},
    {monitor_options, offsetof(struct capture_args, monitor)},
    {config_options, offsetof(struct capture_args, config)},
    {own_options, 0},
    {0},
};

const struct command capture_command = {
    .name = "capture",
    .summary = "Record an agent's traffic as redacted cases",
    .usage = "(-i NAME | -r FILE | --listen ADDR) [--port N] [OPTIONS] -o PATH",
    .description =
        "Listens to an interface, or reads a capture file, and writes one case for each "
        "conversation: its turns, and under each turn the calls that the agent made. It sends "
        "nothing, and redacts each case before it is written. Without --port, every exchange is "
        "a turn. A live capture runs until SIGINT or SIGTERM, then writes the cases it still holds.",
    .examples = "understudy capture -i any --port 8080 -o cases.jsonl.zst\n"
                "understudy capture -r traffic.pcap --port 8080 -o cases.jsonl.zst\n"
                "understudy capture -i lo --port 8080 --settle 30s -o fixtures/\n"
                "understudy capture --listen 9000 -o fixtures/\n",
    .groups = groups,
    .args_size = sizeof(struct capture_args),
    .run = run,
};
