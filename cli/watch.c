/* Capture runs on a thread of its own and only ever pushes to a queue, so the candidate cannot hold it up. */
#include "cli/capturing.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/editions.h"
#include "cli/interrupt.h"
#include "cli/monitor.h"
#include "cli/privileges.h"
#include "cli/replaying.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/store/queue.h"
#include "replay/tenant/tenant.h"

#include <errno.h>
#include <libgen.h>
#include <pthread.h>

struct watch_args {
    struct config_args config;
    struct monitor_args monitor;
    struct capturing_args capturing;
    uint16_t agent_port;
    uint64_t queue_bytes;
    struct output_args output;
    struct replaying_args replaying;
    struct key_args key;
};

struct watch {
    struct capturing *capturing;
    const struct world *world;
    struct case_queue *queue;
    struct editions *editions;
    _Atomic unsigned agents_down;
    pthread_t thread;
    bool stopping, gives_up;
    uint64_t unreadable;
    int64_t publish_ns, account_ns;
    struct store_writer *writer; /* while cases are played */
    _Atomic uint64_t shed, unwritable;
    /* The capture thread's, until it is joined. */
    bool captured;
    struct error capture_err;
};

static bool enqueue(void *user, struct agent_case *taken, struct error *err)
{
    struct watch *w = user;
    AUTO_CASE struct agent_case *c = taken;
    tenants_notice(w->world, c);
    editions_offer(w->editions, capturing_rules_of_case(w->capturing));
    enum queue_result result = queue_push(w->queue, c, err);
    if (result == QUEUE_DONE)
        editions_accept(w->editions);
    if (result == QUEUE_FULL && w->shed++ == 0)
        progress_say(STYLE_WARNING, "the queue is full: cases are shed until the agent catches up");
    if (result == QUEUE_FAILED && w->unwritable++ == 0)
        report_error(err);
    return true;
}

static bool keep_capturing(void *user UNUSED, const struct capture_progress *progress UNUSED,
                           struct error *err UNUSED)
{
    return true;
}

static void *capture_thread(void *user)
{
    static const struct capture_events events = {.on_case = enqueue, .on_tick = keep_capturing};
    struct watch *w = user;
    w->captured = capturing_run(w->capturing, &events, w, &w->capture_err);
    queue_close(w->queue);
    return NULL;
}

struct queue_losses {
    struct counter rows[3];
};

static struct queue_losses losses_of(const struct watch *w, uint64_t abandoned)
{
    return (struct queue_losses){{
        {"cases_shed", "cases were not replayed, because the queue was full",
         "raise --queue-size, or make the agent faster", w->shed},
        {"cases_lost_in_queue", "cases could not be written to the queue or read back",
         "make room beside the output", w->unwritable + w->unreadable},
        {"cases_abandoned", "cases were still waiting when the watch was stopped",
         "after one interrupt, let it finish the queue", abandoned},
    }};
}

static void publish(const struct watch *w)
{
    struct queue_losses losses = losses_of(w, 0);
    monitor_count("watch", (struct counters){losses.rows, COUNT_OF(losses.rows)});
    monitor_gauge("queue_cases", "Cases that wait for the candidate", (double)queue_length(w->queue));
    monitor_gauge("queue_bytes", "Disk held by those cases", (double)queue_bytes(w->queue));
}

static void update_accounts(struct watch *w)
{
    int64_t now_ns = clock_monotonic_ns();
    if (!w->writer || now_ns < w->account_ns)
        return;
    w->account_ns = now_ns + 100 * NS_PER_MS;
    struct queue_losses losses = losses_of(w, 0);
    capturing_update_account(w->capturing, w->writer);
    output_update_account(w->writer, "watch", (struct counters){losses.rows, COUNT_OF(losses.rows)});
}

static bool should_abandon(void *user)
{
    struct watch *w = user;
    if (monitor_is_due(&w->publish_ns))
        publish(w);
    update_accounts(w);
    if (interrupts_seen() && !w->stopping) {
        w->stopping = true;
        capturing_stop(w->capturing);
        progress_say(STYLE_WARNING, "finishing the cases already captured; interrupt again to stop at once");
    }
    /* A queue cannot be finished without an agent. */
    w->gives_up = w->gives_up || interrupts_seen() > 1 || (w->stopping && w->agents_down);
    return w->gives_up;
}

static void tell_of_agent(void *user, const struct error *trouble)
{
    struct watch *w = user;
    static pthread_mutex_t in_order = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&in_order);
    if (trouble && w->agents_down++ == 0) {
        monitor_trouble("agent", &(struct error){.cause = "the agent does not start"});
        report_error(trouble);
        progress_say(STYLE_WARNING, "cases wait in the queue until it starts");
    } else if (!trouble && --w->agents_down == 0) {
        monitor_trouble("agent", NULL);
        progress_say(STYLE_PLAIN, "the agent has started again");
    }
    pthread_mutex_unlock(&in_order);
}

static bool was_stopped(struct watch *w, const struct replaying *r)
{
    return should_abandon(w) && !r->write_failed;
}

/* Cases stay in the queue, on disk, until a sandbox will soon be free for them. */
static bool drain(struct watch *w, struct replaying *r, struct error *err)
{
    for (bool well = true; well;) {
        struct agent_case *c = NULL;
        bool wanted = pool_has_room(r->pool) && pool_pending(r->pool) <= 2 * r->setup.args->jobs;
        switch (wanted ? queue_pop(w->queue, 0, &c, err) : QUEUE_EMPTY) {
        case QUEUE_DONE:
            pool_follow(r->pool, editions_take(w->editions));
            well = replaying_play(r, c, err);
            break;
        case QUEUE_CLOSED:
            return replaying_collect_all(r, err) || was_stopped(w, r);
        case QUEUE_FAILED:
            editions_take(w->editions);
            if (w->unreadable++ == 0)
                report_error(err);
            break;
        default:
            well = replaying_collect(r, err);
            break;
        }
    }
    return was_stopped(w, r);
}

static void join_capture(struct watch *w)
{
    capturing_stop(w->capturing);
    pthread_join(w->thread, NULL);
}

static enum exit_status shadow(struct watch *w, struct replaying *r)
{
    struct error err, turns_err, finish_err;
    w->writer = r->writer;
    bool whole = drain(w, r, &err);
    w->writer = NULL;
    join_capture(w);
    struct queue_losses losses = losses_of(w, r->accepted - replaying_cases_done(r) + queue_length(w->queue));
    capturing_print_summary(w->capturing);
    bool lost = print_losses(stderr, (struct counters){losses.rows, COUNT_OF(losses.rows)});
    whole = whole && capturing_store_account(w->capturing, r->writer, &err) &&
            store_append_counters(r->writer, "watch", (struct counters){losses.rows, COUNT_OF(losses.rows)},
                                  &err);
    bool finished = replaying_finish(r, &finish_err);
    if (!whole || !w->captured)
        return report_error(whole ? &w->capture_err : &err);
    if (!capturing_check_found_turns(w->capturing, &turns_err))
        return report_error(&turns_err);
    if (!finished && !(lost && r->judged == 0))
        return report_error(&finish_err);
    if (r->lost_output)
        return output_report_loss();
    return repeats_all_passed(&r->repeats) && !lost ? EXIT_FINE : EXIT_NOT_PASSED;
}

static enum exit_status watch(const struct invocation *call, struct watch *w, const struct loaded_key *key)
{
    const struct watch_args *args = call->args;
    struct replaying_setup setup = {
        .call = call,
        .command = &watch_command,
        .args = &args->replaying,
        .output = &args->output,
        .key = key,
        .port = args->agent_port ? args->agent_port : args->capturing.port,
        .prints_every_case = true,
        .is_beside_production = true,
        .should_abandon = should_abandon,
        .user = w,
    };
    if (!args->capturing.files.count)
        setup.patience = (struct patience){tell_of_agent, w};
    EACH (file, args->capturing.files)
        *list_push(call->arena, &setup.inputs) = *file;
    EACH (keylog, args->capturing.keylogs)
        *list_push(call->arena, &setup.inputs) = *keylog;
    struct error err;
    monitor_gauge("queue_limit_bytes", "The value of --queue-size", (double)args->queue_bytes);
    publish(w);
    interrupts_catch(NULL);
    /* First, so that no traffic is missed while the agent starts. */
    errno = pthread_create(&w->thread, NULL, capture_thread, w);
    if (errno) {
        error_set_errno(&err, "cannot start a thread");
        return report_error(&err);
    }
    struct replaying r;
    if (!replaying_start(&r, &setup, &err)) {
        join_capture(w);
        return report_error(&err);
    }
    if (args->capturing.interface) {
        print_styled(stderr, STYLE_PLAIN,
                     "watching port %u on %s; a case is replayed once it has been quiet for %s; press Ctrl-C "
                     "to finish",
                     args->capturing.port, args->capturing.interface,
                     duration_text(args->capturing.settle_ns).text);
        fputc('\n', stderr);
    }
    if (args->capturing.listen) {
        print_styled(stderr, STYLE_PLAIN, "watching the copies sent to %s; press Ctrl-C to finish",
                     capturing_listening_on(w->capturing));
        fputc('\n', stderr);
    }
    if (args->capturing.interface || args->capturing.listen)
        monitor_log_losses();
    return shadow(w, &r);
}

/* Beside the output, since /tmp is often memory. */
static const char *queue_folder(struct arena *arena, const struct output_args *args)
{
    const char *output = args->path,
               *spool = is_stream_url(output) ? stream_spool_folder(arena, args->spool) : NULL;
    if (spool) {
        stream_spool_make(spool);
        return spool;
    }
    char *path = (char *)arena_copy(arena, slice_of(output)).ptr;
    return access(arena_printf(arena, "%s/.", output).ptr, F_OK) == 0 ? output : dirname(path);
}

static enum exit_status run(const struct invocation *call)
{
    const struct watch_args *args = call->args;
    struct error err;
    struct loaded_key key;
    struct privileges privileges;
    if (!replaying_check(call, &args->replaying,
                         args->capturing.listen && args->agent_port ? args->agent_port : args->capturing.port,
                         &err) ||
        !output_is_named(&args->output, &err) ||
        !privileges_plan(&privileges, call, args->capturing.user, !args->capturing.files.count, &err) ||
        !privileges_start_launcher(&privileges, &err) ||
        !privileges_load_key(&privileges, &args->key, &key, &err))
        return report_error(&err);
    struct capturing_args capturing = args->capturing;
    capturing.spared_bytes = capturing.memory_bytes / 8; /* for the cases in play */
    struct watch w = {.world = &call->world,
                      .capturing = capturing_open(&capturing, &key.key, call->rules, CASES_REDACTED, &err)};
    w.editions = editions_new(call->rules);
    if (w.capturing)
        capturing_reload_on_hangup(w.capturing, call);
    /* The boundary is tried again, as those who will now build it. */
    if (w.capturing && privileges_drop(&privileges, &err) &&
        (!privileges.is_to_drop || sandbox_test_quickly(&err)))
        w.queue = queue_new(queue_folder(call->arena, &args->output), args->queue_bytes, &err);
    enum exit_status status = w.queue ? watch(call, &w, &key) : report_error(&err);
    queue_free(w.queue);
    editions_free(w.editions);
    capturing_close(w.capturing);
    key_wipe(&key.key);
    return status;
}

static const struct option_def own_options[] = {
    {.name = "agent-port",
     .value = "N",
     .type = OPTION_PORT,
     .field = offsetof(struct watch_args, agent_port),
     .help = "The port that the candidate listens on, if it is not production's"},
    {.name = "queue-size",
     .value = "SIZE",
     .type = OPTION_SIZE,
     .field = offsetof(struct watch_args, queue_bytes),
     .preset = "1G",
     .help = "The most disk for redacted cases that wait for the candidate. Past it, they are shed"},
    {0},
};

static const struct option_group groups[] = {
    {capturing_options, offsetof(struct watch_args, capturing)},
    {output_options, offsetof(struct watch_args, output)},
    {output_rotation_options, offsetof(struct watch_args, output)},
    {own_options, 0},
    {replaying_options, offsetof(struct watch_args, replaying)},
    {trial_options, offsetof(struct watch_args, replaying.trial)},
    {live_model_options, offsetof(struct watch_args, replaying.live)},
    {world_options, offsetof(struct watch_args, replaying.world)},
    {key_options, offsetof(struct watch_args, key)},
    {monitor_options, offsetof(struct watch_args, monitor)},
    {notify_options, offsetof(struct watch_args, monitor)},
    {config_options, offsetof(struct watch_args, config)},
    {0},
};

const struct command watch_command = {
    .name = "watch",
    .summary = "Shadow production: capture, redact and replay as conversations end",
    .usage = "(-i NAME | -r FILE | --listen ADDR) --port N [OPTIONS] -o RUN -- COMMAND...",
    .description =
        "Captures as `capture` does, always redacted, and replays each case into COMMAND as `replay` does. "
        "Prints a line a case, and a summary at the end. SIGINT or SIGTERM stops the capture and finishes "
        "the queue; a second one stops at once. Exits with 1 if a case did not pass, or was not replayed.",
    .examples =
        "understudy watch -i any --port 8080 -o run.jsonl.zst -- node agent.mjs\n"
        "understudy watch -i lo --port 80 --agent-port 8000 --settle 30s -o runs/ -- python3 agent.py\n",
    .groups = groups,
    .args_size = sizeof(struct watch_args),
    .takes_agent_command = true,
    .run = run,
};
