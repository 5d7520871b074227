#include "cli/replaying_monitor.h"

#include "cli/log.h"
#include "cli/metrics.h"
#include "cli/monitor.h"
#include "cli/notice.h"
#include "cli/notify.h"
#include "cli/verdict_text.h"
#include "core/base/clock.h"

enum { ERRORS_IN_TROUBLE = 5 };

static void count_verdicts(enum outcome outcome, double more)
{
    metrics_add((struct metric){METRIC_COUNTER,
                                "understudy_verdicts_total",
                                "Plays that were judged, by outcome",
                                {{"outcome", outcome_names[outcome]}}},
                more);
}

static void note_last_verdict(double time)
{
    monitor_gauge("last_verdict_timestamp_seconds", "When a play was last judged, in Unix time, or 0", time);
}

static void publish(struct replaying *r)
{
    const struct counter input[] = {replaying_skipped(r)};
    const struct counter plays[] = {
        {"passed", "plays passed", NULL, r->passed},
        {"not_passed", "plays did not pass", NULL, r->judged - r->passed},
    };
    monitor_count("input", (struct counters){input, COUNT_OF(input)});
    monitor_count("plays", (struct counters){plays, COUNT_OF(plays)});
    monitor_count("replay", r->pool ? pool_counters(r->pool) : replayer_counters(NULL));
    monitor_gauge("plays_pending", "Plays that are in a sandbox or about to be",
                  r->pool ? (double)pool_pending(r->pool) : 0);
    output_publish(r->writer);
    boundary_publish(r->ledger);
    if (r->live)
        live_model_publish(r->live);
    if (monitor_notifier())
        monitor_count("notify", notifier_counters(monitor_notifier()));
}

void replaying_monitor_start(struct replaying *r)
{
    for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        count_verdicts((enum outcome)outcome, 0);
    monitor_add_violations(NULL);
    note_last_verdict(0);
    publish(r);
    monitor_serve();
}

void replaying_monitor_tick(struct replaying *r)
{
    if (!monitor_is_due(&r->publish_ns))
        return;
    publish(r);
    /* Any other may wait on a pipe for as long as it likes. */
    if (r->setup.is_beside_production)
        monitor_beat("replay");
}

/* One crash may be the case's doing. Many in a row are the candidate's. */
static void watch_for_errors(struct replaying *r, enum outcome outcome)
{
    bool was_in_trouble = r->errors_in_a_row >= ERRORS_IN_TROUBLE;
    r->errors_in_a_row = outcome == OUTCOME_ERROR ? r->errors_in_a_row + 1 : 0;
    if (r->errors_in_a_row == ERRORS_IN_TROUBLE) {
        struct error trouble;
        error_set(&trouble, "it crashed or hung in each of the last %d plays", ERRORS_IN_TROUBLE);
        monitor_trouble("candidate", &trouble);
    } else if (was_in_trouble && r->errors_in_a_row == 0) {
        monitor_trouble("candidate", NULL);
    }
}

static void publish_verdict(struct replaying *r, const struct verdict *v)
{
    watch_for_errors(r, v->outcome);
    note_last_verdict(monitor_now());
    monitor_add_violations(v);
    count_verdicts(v->outcome, 1);
}

/* Verdicts are printed on standard output, which a reader of the JSON log does not see. */
static void log_failure(const struct agent_case *c)
{
    AUTO_BUFFER struct buffer gist = {0};
    if (c->redacted)
        verdict_gist(&gist, c->verdict);
    log_add_text("case", c->id);
    log_add_text("outcome", slice_of(outcome_names[c->verdict->outcome]));
    log_add_text("summary", buffer_slice(&gist));
    if (c->redacted && c->verdict->agent_output.len)
        log_add_text("agent_output", c->verdict->agent_output);
    log_say(LOG_WARNING, S("a case did not pass"));
}

void replaying_monitor_case(struct replaying *r, const struct agent_case *played)
{
    if (monitor_is_wanted())
        publish_verdict(r, played->verdict);
    if (log_takes(stderr) && !played->verdict->passed)
        log_failure(played);
    if (monitor_notifier() && verdict_deserves_notice(played->verdict)) {
        AUTO_BUFFER struct buffer notice = {0};
        notice_write(&notice, played, clock_wall_ns());
        notifier_send(monitor_notifier(), buffer_slice(&notice));
    }
}

bool replaying_monitor_finish(struct replaying *r, struct error *err)
{
    struct notifier *notifier = monitor_notifier();
    monitor_beat_ended("replay");
    if (!notifier)
        return true;
    notifier_finish(notifier);
    print_counters(stderr, notifier_counters(notifier));
    return store_append_counters(r->writer, "notify", notifier_counters(notifier), err);
}
