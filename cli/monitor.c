#include "cli/monitor.h"

#include "cli/health.h"
#include "cli/log.h"
#include "cli/losses.h"
#include "cli/metrics.h"
#include "cli/notify.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/base/own.h"
#include "core/net/pages.h"

#define PUBLISH_NS (100 * NS_PER_MS)

static struct listener *listener; /* NULL without --metrics */
static struct pages *pages;
static struct notifier *notifier;
static _Atomic bool logs_losses;

static bool asks_for_json(char *const *words)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (slice_is_one_of(slice_of(*words), "--log-format=json") ||
            (strcmp(*words, "--log-format") == 0 && slice_is_one_of(slice_of(words[1]), "json")))
            return true;
    return false;
}

void monitor_choose_log(const struct command *command, const struct invocation *call, char *const *words)
{
    const struct monitor_args *args = options_struct(command, call, monitor_options);
    if (args && (args->log_format == LOG_JSON || asks_for_json(words)))
        log_start_json();
}

bool monitor_open(const struct command *command, const struct invocation *call, struct error *err)
{
    const struct monitor_args *args = options_struct(command, call, notify_options);
    if (args && !notifier_open((char *)args->notify, &notifier, err))
        return false;
    args = options_struct(command, call, monitor_options);
    if (!args || !args->metrics)
        return true;
    listener = listener_open(call->arena, args->metrics, err);
    if (!listener)
        return fail_while(err, "--metrics");
    own_note_listener(listener->fd);
    metrics_set((struct metric){METRIC_GAUGE,
                                "understudy_build_info",
                                "Always 1: the labels say what is running",
                                {{"version", UNDERSTUDY_VERSION}, {"command", command->name}}},
                1);
    metrics_set(
        (struct metric){METRIC_GAUGE, "process_start_time_seconds", "When the command began, in Unix time"},
        monitor_now());
    return true;
}

void monitor_close(void)
{
    pages_stop(TAKE(pages));
    listener_close(TAKE(listener));
    notifier_free(TAKE(notifier));
    logs_losses = false;
    metrics_clear();
    health_clear();
    losses_clear();
}

static int write_page(struct slice path, struct buffer *body)
{
    AUTO_BUFFER struct buffer reasons = {0};
    bool healthy = health_check(&reasons, clock_monotonic_ns());
    if (slice_equal(path, S("/healthz"))) {
        buffer_add(body, healthy ? S("ok\n") : buffer_slice(&reasons));
        return healthy ? 200 : 503;
    }
    if (!slice_equal(path, S("/metrics"))) {
        buffer_add(body, S("try /metrics or /healthz\n"));
        return 404;
    }
    metrics_set((struct metric){METRIC_GAUGE, "understudy_healthy", "1, or 0 while /healthz fails"}, healthy);
    metrics_measure_process();
    metrics_write(body);
    return 200;
}

void monitor_serve(void)
{
    if (!listener || pages)
        return;
    struct error err;
    pages = pages_start(listener, write_page, &err);
    if (!pages) {
        listener_close(listener); /* so that scrapes fail, and do not hang */
        report_error(&err);
        return;
    }
    flockfile(stderr);
    print_styled(stderr, STYLE_PLAIN, "metrics are at http://%s/metrics%s", listener->address,
                 listener->is_loopback ? "" : ", for anyone who can reach that address");
    fputc('\n', stderr);
    funlockfile(stderr);
}

void monitor_log_losses(void)
{
    logs_losses = true;
}

bool monitor_is_wanted(void)
{
    return listener || logs_losses;
}

bool monitor_is_due(int64_t *next_ns)
{
    if (!monitor_is_wanted())
        return false;
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns < *next_ns)
        return false;
    *next_ns = now_ns + PUBLISH_NS;
    return true;
}

double monitor_now(void)
{
    return (double)clock_wall_ns() / (double)NS_PER_SECOND;
}

struct notifier *monitor_notifier(void)
{
    return notifier;
}

static void publish_counter(struct arena *scratch, const char *stage, const struct counter *counter)
{
    metrics_set((struct metric){METRIC_COUNTER,
                                arena_printf(scratch, "understudy_%s_%s_total", stage, counter->name).ptr,
                                arena_printf(scratch, "How many %s%s%s", counter->meaning,
                                             counter->fix ? ". Hint: " : "", counter->fix ? counter->fix : "")
                                    .ptr},
                (double)counter->value);
    if (counter->fix)
        metrics_set((struct metric){METRIC_COUNTER,
                                    "understudy_losses_total",
                                    "Each counter of a loss once more, so that one alert covers them all",
                                    {{"stage", stage}, {"counter", counter->name}}},
                    (double)counter->value);
}

void monitor_count(const char *stage, struct counters counters)
{
    AUTO_ARENA struct arena scratch = {0};
    for (size_t i = 0; listener && i < counters.count; i++)
        publish_counter(&scratch, stage, &counters.items[i]);
    if (logs_losses)
        losses_log(stage, counters, clock_monotonic_ns());
}

void monitor_gauge(const char *name, const char *help, double value)
{
    AUTO_ARENA struct arena scratch = {0};
    if (listener)
        metrics_set((struct metric){METRIC_GAUGE, arena_printf(&scratch, "understudy_%s", name).ptr, help},
                    value);
}

/* A label never comes from a case, so a kind that is missing here counts as the last. */
static const char *const violation_kinds[] = {
    "approval",  "boundary", "budget",      "contract", "faults",  "forbidden", "hosted-tool",
    "injection", "limit",    "retry-storm", "tenant",   "webhook", "other",     NULL};

static void add_violations(const char *kind, double more)
{
    metrics_add(
        (struct metric){
            METRIC_COUNTER, "understudy_violations_total", "Violations, by kind", {{"kind", kind}}},
        more);
}

void monitor_add_violations(const struct verdict *v)
{
    for (size_t i = 0; listener && !v && violation_kinds[i]; i++)
        add_violations(violation_kinds[i], 0);
    for (size_t i = 0; listener && v && i < v->violations.count; i++) {
        int known = name_index(violation_kinds, v->violations.items[i].kind);
        add_violations(known < 0 ? "other" : violation_kinds[known], 1);
    }
}

void monitor_trouble(const char *name, const struct error *trouble)
{
    if (listener)
        health_set_trouble(name, trouble);
}

void monitor_beat(const char *name)
{
    if (listener)
        health_set_beat(name, clock_monotonic_ns());
}

void monitor_beat_ended(const char *name)
{
    if (listener)
        health_set_beat(name, 0);
}
