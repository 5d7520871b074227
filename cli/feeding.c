#include "cli/feeding.h"

#include "cli/interrupt.h"
#include "cli/monitor.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/base/clock.h"
#include "core/base/display.h"
#include "core/base/json.h"

#include <poll.h>

enum { RETRY_MS = 250, MAX_DESCRIBED_SKIPS = 10 };

/* A frame of several cases compresses better, and costs one sync. */
#define SYNC_EVERY_NS (250 * NS_PER_MS)
#define PUBLISH_EVERY_NS (250 * NS_PER_MS)

const struct option_def feeding_options[] = {
    {.name = "drain",
     .type = OPTION_FLAG,
     .field = offsetof(struct feeding_args, drain),
     .help = "Stop once the stream has no case left, even in another's hands"},
    {.name = "group",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct feeding_args, group),
     .help = "Share the stream's cases with others of this name. Each group gets them all (default: the "
             "command's name)"},
    {.name = "redeliver-after",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct feeding_args, redeliver_ns),
     .help = "How long a taker may be dead or cut off before its cases go to another. A group's first taker "
             "sets it (default: 30s)"},
    {0},
};

bool feeding_refuse_options(const struct invocation *call, const struct option_def *rows, const char *hint,
                            struct error *err)
{
    for (const struct option_def *row = rows; row->name; row++) {
        if (option_was_typed(call, row->name)) {
            error_set(err, "--%s is for taking cases from a stream as they come", row->name);
            return fail_hint(err, "%s", hint);
        }
    }
    return true;
}

bool feeding_open(struct feeding *f, const struct invocation *call, const struct feeding_args *args,
                  const char *output, const char *usual_group, bool gives_up, struct error *err)
{
    *f = (struct feeding){.args = args, .group = args->group ? args->group : usual_group};
    if (call->operands.count != 1 || !is_stream_url(call->operands.items[0])) {
        error_set(err, "cases are taken from one stream, with no other input beside it");
        return fail_hint(err, "name one nats://HOST:PORT/NAME; `understudy copy` adds files to it");
    }
    if (args->redeliver_ns && args->redeliver_ns < NS_PER_SECOND)
        return fail(err, "--redeliver-after must be 1s or more");
    f->url = call->operands.items[0];
    f->feed = feed_open(f->url, (struct feed_terms){f->group, args->redeliver_ns, gives_up}, err);
    if (f->feed && output && feed_comes_from(f->feed, output)) {
        error_set(err, "a stream cannot be followed into itself: what is written would be taken again");
        return fail_hint(err, "give -o a stream of another name");
    }
    if (f->feed && args->redeliver_ns && args->redeliver_ns != feed_ack_wait_ns(f->feed))
        fprintf(stderr, "warning: the group '%s' exists, and keeps its --redeliver-after of %s\n", f->group,
                duration_text(feed_ack_wait_ns(f->feed)).text);
    return f->feed;
}

/* Its failure will be met again by the next sync. */
static void tick(struct feeding *f)
{
    struct error ignored;
    (void)!store_tick(f->writer, clock_monotonic_ns(), &ignored);
}

bool feeding_outlasts(struct feeding *f, const struct error *err)
{
    if (!err->machine || interrupts_seen())
        return false;
    if (!f->is_in_trouble)
        output_tell_trouble(store_writer_path(f->writer), err);
    f->is_in_trouble = true;
    monitor_beat("feed");
    poll(NULL, 0, RETRY_MS);
    tick(f);
    return true;
}

static void publish(struct feeding *f)
{
    const struct counter counters[] = {

        {"messages_acknowledged", "cases and accounts were stored, and then acknowledged", NULL,
         f->acknowledged},
    };
    monitor_count("taker", (struct counters){counters, COUNT_OF(counters)});
    monitor_count("taker", feed_counters(f->feed));
    output_publish(f->writer);
    monitor_beat("feed");
    struct feed_backlog backlog;
    if (monitor_is_wanted() && feed_backlog(f->feed, &backlog))
        monitor_gauge("feed_waiting_messages", "Messages that no one in this group has taken yet",
                      (double)backlog.waiting);
}

void feeding_done(struct feeding *f, struct receipt *receipt)
{
    if (f->unsynced.count == 0)
        f->sync_due_ns = clock_monotonic_ns() + SYNC_EVERY_NS;
    *list_push(&f->arena, &f->unsynced) = receipt;
}

static bool sync_output(struct feeding *f, struct error *err)
{
    while (!store_sync(f->writer, err)) {
        if (!feeding_outlasts(f, err)) {
            f->unsynced.count = 0; /* a later sync would not vouch for them */
            return false;
        }
    }
    if (f->is_in_trouble)
        output_tell_trouble(store_writer_path(f->writer), NULL);
    f->is_in_trouble = false;
    return true;
}

bool feeding_commit(struct feeding *f, bool at_once, struct error *err)
{
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns >= f->publish_due_ns) {
        publish(f);
        tick(f);
        f->publish_due_ns = clock_monotonic_ns() + PUBLISH_EVERY_NS;
    }
    if (f->unsynced.count == 0 || (!at_once && now_ns < f->sync_due_ns))
        return true;
    if (!sync_output(f, err))
        return false;
    EACH (receipt, f->unsynced)
        feed_acknowledge(f->feed, *receipt);
    f->acknowledged += f->unsynced.count;
    f->unsynced.count = 0;
    return true;
}

static bool store_record(struct feeding *f, struct slice json, struct error *err)
{
    while (!store_append_record(f->writer, json, err))
        if (!feeding_outlasts(f, err))
            return false;
    return true;
}

bool feeding_store_record(struct feeding *f, struct slice json, struct error *err)
{
    return store_record(f, json, err) && sync_output(f, err);
}

/*
 * What the capture missed, all that is made of it misses too. By its `period` a report knows an account that
 * came twice from two that are alike.
 */
static bool pass_account(struct feeding *f, struct receipt *receipt, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *account = json_parse(&scratch, feed_account(f->feed), NULL);
    if (slice_is_one_of(json_text(&scratch, json_get(account, "stage")),
                        "capture redact watch store partial")) {
        struct slice text =
            json_get(account, "period")
                ? account->raw
                : arena_printf(&scratch, "%.*s,\"period\":\"%.*s\"}",
                               FMT(slice_head(account->raw, account->raw.len - 1)), FMT(receipt_id(receipt)));
        if (!store_record(f, text, err))
            return false;
    }
    feeding_done(f, receipt);
    return feeding_commit(f, true, err);
}

/* Said in the output at once, since a count that waits for the end dies with the process. */
static bool note_skip(struct feeding *f, struct error *err)
{
    if (f->skipped++ < MAX_DESCRIBED_SKIPS)
        report_error(err);
    return output_note_if_partial(f->writer, false, 0, err) && sync_output(f, err);
}

static bool note_loss(struct feeding *f, struct error *err)
{
    report_error(err);
    return feeding_store_record(f, feed_account(f->feed), err);
}

static void tell_of_server(struct feeding *f)
{
    const struct error *trouble = feed_trouble(f->feed);
    if (f->server_is_away == (trouble != NULL))
        return;
    f->server_is_away = trouble;
    monitor_trouble("feed", trouble);
    progress_clear();
    if (trouble)
        report_error(trouble);
    else
        fputs("taking cases from the stream again\n", stderr);
}

/* A host that is given no key makes its own, and nothing else would show it. */
static void check_key(struct feeding *f, const struct agent_case *c)
{
    if (f->has_met_other_key || c->key_id.len == 0 || slice_equal(c->key_id, f->key_id))
        return;
    f->has_met_other_key = true;
    progress_clear();
    fputs("warning: the stream has cases made under another key, so parts may not join and verdicts may be "
          "inconclusive; give every host the same UNDERSTUDY_KEY\n",
          stderr);
}

bool feeding_take(struct feeding *f, int64_t timeout_ns, struct agent_case **c, struct receipt **receipt,
                  struct error *err)
{
    *c = NULL;
    enum feed_result result = feed_next(f->feed, timeout_ns, c, receipt, err);
    f->is_drained = result == FEED_DRAINED;
    f->taken += result == FEED_CASE;
    tell_of_server(f);
    if (result == FEED_CASE)
        check_key(f, *c);
    if (result == FEED_ACCOUNT)
        return pass_account(f, *receipt, err);
    if (result == FEED_LOSS)
        return note_loss(f, err);
    return result == FEED_SKIPPED ? note_skip(f, err) : result != FEED_FAILED;
}

void feeding_close(struct feeding *f)
{
    feed_close(TAKE(f->feed));
    arena_free(&f->arena);
}
