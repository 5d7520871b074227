/* The pool gives results in the order of the cases, so a count of plays tells whose each result is. */
#include "cli/replay_worker.h"

#include "cli/fingerprint.h"
#include "cli/interrupt.h"
#include "cli/monitor.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/base/json.h"

#include <sys/queue.h>

/* One to play and one to follow it: any more could be another worker's. */
enum { PLAYS_PER_SANDBOX = 2 };

#define IDLE_WAIT_NS (200 * NS_PER_MS)
#define MILESTONE_EVERY_NS (NS_PER_SECOND * 3600)
#define STILL_GIVING UINT64_MAX

struct held_case {
    STAILQ_ENTRY(held_case) link;
    struct receipt *receipt;
    uint64_t done_at; /* once so many plays have been stored in all, the last of its own has been */
};

struct worker {
    struct feeding feeding;
    struct replaying replaying;
    STAILQ_HEAD(, held_case) held;
    int64_t milestone_due_ns;
    bool has_started, is_capped, has_failed;
    struct error failure;
};

static bool should_abandon(void *user)
{
    struct worker *w = user;
    if (w->has_started && !w->has_failed)
        w->has_failed = !feeding_commit(&w->feeding, false, &w->failure);
    return w->has_failed || interrupts_seen() > (w->has_started ? 1 : 0);
}

static void pass_on_finished(struct worker *w)
{
    for (struct held_case *first;
         (first = STAILQ_FIRST(&w->held)) && first->done_at <= w->replaying.judged;) {
        feeding_done(&w->feeding, first->receipt);
        STAILQ_REMOVE_HEAD(&w->held, link);
        free(first);
    }
}

static void keep_play(void *user, struct agent_case *taken)
{
    struct worker *w = user;
    AUTO_CASE struct agent_case *played = taken;
    if (w->has_failed)
        return;
    played->receipt = receipt_id(STAILQ_FIRST(&w->held)->receipt);
    w->is_capped |= case_has_doubt(played, S(DOUBT_LIVE_CAP));
    while (!w->has_failed && !replaying_keep(&w->replaying, played, &w->failure))
        w->has_failed = !feeding_outlasts(&w->feeding, &w->failure);
    pass_on_finished(w);
}

static bool play(struct worker *w, struct agent_case *c, struct receipt *receipt, struct error *err)
{
    struct replaying *r = &w->replaying;
    if (!c->redacted && !r->setup.may_be_raw) {
        case_free(c);
        error_set(err, "a case in the stream is not redacted, so the agent would see real personal data");
        return fail_hint(err, "capture again without --no-redact, or pass --allow-raw if it holds none");
    }
    struct held_case *held = must_alloc(sizeof(*held));
    *held = (struct held_case){.receipt = receipt, .done_at = STILL_GIVING};
    STAILQ_INSERT_TAIL(&w->held, held, link);
    if (!replaying_play(r, c, err) || !replaying_flush(r, err) || w->has_failed)
        return false;
    held->done_at = r->judged + pool_pending(r->pool);
    pass_on_finished(w);
    return true;
}

/* From these times a report tells whether the workers, between them, came to the end of the stream. */
static bool store_milestone(struct feeding *f, const char *name, int64_t at_ns, struct error *err)
{
    AUTO_BUFFER struct buffer record = {0};
    buffer_add(&record, S("{\"type\":\"account\",\"stage\":\"worker\""));
    json_write_member(&record, "stream", path_last_part(f->url));
    json_write_member(&record, "group", slice_of(f->group));
    buffer_printf(&record, ",\"counters\":{},\"%s\":\"", name);
    time_format(&record, at_ns);
    buffer_add(&record, S("\"}"));
    return feeding_store_record(f, buffer_slice(&record), err);
}

/* Others may have seen the stream drained before this case came. */
static bool note_work(struct worker *w, struct error *err)
{
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns < w->milestone_due_ns)
        return true;
    w->milestone_due_ns = now_ns + MILESTONE_EVERY_NS;
    return store_milestone(&w->feeding, "draining", clock_wall_ns(), err);
}

static bool take_a_step(struct worker *w, struct error *err)
{
    struct replaying *r = &w->replaying;
    size_t pending = pool_pending(r->pool);
    struct agent_case *c = NULL;
    struct receipt *receipt;
    if (pending < PLAYS_PER_SANDBOX * r->setup.args->jobs && pool_has_room(r->pool) &&
        !feeding_take(&w->feeding, pending || w->feeding.unsynced.count ? 0 : IDLE_WAIT_NS, &c, &receipt,
                      err))
        return false;
    if (c && !note_work(w, err)) {
        case_free(c);
        return false;
    }
    if (c)
        return play(w, c, receipt, err);
    return replaying_collect(r, err) && feeding_commit(&w->feeding, pending == 0, err);
}

static bool work(struct worker *w, struct error *err)
{
    const struct feeding *f = &w->feeding;
    bool well = true;
    while (well && !w->has_failed && !w->is_capped && !interrupts_seen() &&
           !(f->args->drain && f->is_drained))
        well = take_a_step(w, err);
    if (well && interrupts_seen() && !STAILQ_EMPTY(&w->held))
        fputs("finishing the cases in hand; interrupt again to leave them to another worker\n", stderr);
    well = well && replaying_collect_all(&w->replaying, err);
    if (w->has_failed) {
        *err = w->failure;
        return false;
    }
    struct error sync_err;
    well = feeding_commit(&w->feeding, true, well ? err : &sync_err) && well;
    if (!well || !w->is_capped)
        return well;
    error_set(err, "the cap on the live model was reached, so this worker takes no more cases");
    return fail_hint(err, "raise --max-tokens or --max-cost; the other cases wait in the stream");
}

static bool has_lost_verdicts(struct feeding *f)
{
    struct counters counters = store_writer_counters(f->writer);
    EACH (counter, counters)
        if (strcmp(counter->name, "stream_replaced") == 0)
            return counter->value;
    return false;
}

/* Of workers that stop together, the one that saw it drained has the later time. */
static bool store_ending(struct feeding *f, struct error *err)
{
    int64_t asked_ns = clock_wall_ns();
    f->is_drained = (f->args->drain && f->is_drained) || feed_is_drained(f->feed);
    return store_milestone(f, f->is_drained ? "drained" : "draining",
                           f->is_drained ? clock_wall_ns() : asked_ns, err) &&
           output_note_if_partial(f->writer, !has_lost_verdicts(f), 0, err) &&
           store_append_counters(f->writer, "taker", feed_counters(f->feed), err);
}

static enum exit_status run_worker(struct worker *w, const struct replaying_setup *setup)
{
    struct replaying *r = &w->replaying;
    struct feeding *f = &w->feeding;
    struct error err, later_err;
    /* No case is taken until the agent has shown that it starts. */
    if (!replaying_start(r, setup, &err))
        return report_error(&err);
    f->writer = r->writer;
    f->key_id = slice_of(setup->key->key.id);
    w->has_started = true;
    monitor_log_losses();
    print_styled(stderr, STYLE_PLAIN, "replaying the stream '%.*s' in the group '%s'; %s",
                 FMT(path_last_part(f->url)), f->group,
                 f->args->drain ? "stopping when none is left" : "press Ctrl-C to finish");
    fputc('\n', stderr);
    if (r->live)
        fputs("live model: a stream's cost is not known beforehand; --max-tokens and --max-cost cap this "
              "worker alone\n",
              stderr);
    r->progress = progress_start("replaying", "cases", 0);
    bool whole = (!f->args->drain || store_milestone(f, "draining", clock_wall_ns(), &err)) && work(w, &err);
    whole = store_ending(f, whole ? &err : &later_err) && whole;
    bool is_short =
        feed_has_missed_any(f->feed) || has_lost_verdicts(f) || (f->args->drain && !f->is_drained);
    progress_clear();
    print_counters(stderr, feed_counters(f->feed));
    feeding_close(f);
    bool finished = replaying_finish(r, &later_err);
    if (!whole || !finished) {
        enum exit_status status = report_error(whole ? &later_err : &err);
        return interrupts_seen() ? EXIT_NOT_PASSED : status;
    }
    return repeats_all_passed(&r->repeats) && !is_short ? EXIT_FINE : EXIT_NOT_PASSED;
}

enum exit_status replay_as_worker(struct replaying_setup setup, const struct feeding_args *args)
{
    struct worker w = {.held = STAILQ_HEAD_INITIALIZER(w.held)};
    setup.is_worker = setup.is_beside_production = true;
    setup.is_batch = false;
    setup.should_abandon = should_abandon;
    setup.on_played = keep_play;
    setup.user = &w;
    struct error err;
    bool is_open = feeding_open(&w.feeding, setup.call, args, setup.output->path, "replay", true, &err);
    interrupts_catch(NULL);
    enum exit_status status = is_open ? run_worker(&w, &setup) : report_error(&err);
    feeding_close(&w.feeding);
    for (struct held_case *held = STAILQ_FIRST(&w.held), *next; held; held = next) {
        next = STAILQ_NEXT(held, link);
        free(held);
    }
    return status;
}
