/* Feeds a capture from its source until that ends, and hands its cases over. */
#include "capture/parts.h"
#include "core/base/allowance.h"
#include "core/base/clock.h"

#include <poll.h>

enum { TICK_MS = 100, PACKETS_PER_CLOCK_READ = 64 };

/* What BPF drops leaves no trace, so the only sign is an agent that seems never to call anything. */
static bool filter_may_hide_calls(const struct capture *capture)
{
    return capture->options.filter && capture->options.port &&
           !cases_counters(capture->cases).items[CASES_calls].value;
}

static size_t arriving_bytes(const struct capture *capture)
{
    return capture->intake ? capture->options.budget.arriving_bytes
                           : traffic_held_bytes(capture->traffic) + keylogs_waiting_bytes(capture->keylogs);
}

size_t capture_work_bytes(const struct capture *capture)
{
    return relay_work_bytes(capture->relay);
}

/* Before each packet, and before each wait. */
static void begin_work(struct capture *capture)
{
    relay_begin_work(capture->relay, arriving_bytes(capture));
}

static void follow_clock(struct capture *capture)
{
    if (clock_of(capture)->jumps == capture->clock.jumps)
        return;
    relay_catch_up(capture->relay);
    capture->clock = *clock_of(capture);
}

void hand_over_case(void *user, struct agent_case *c)
{
    struct capture *capture = user;
    steady_restore_times(capture->intake ? clock_of(capture) : &capture->clock, c);
    if (capture->intake && !intake_has_baseline(capture->intake)) {
        case_add_doubt(c, S(DOUBT_NO_BASELINE));
        capture->cases_without_baseline++;
    }
    if (filter_may_hide_calls(capture)) {
        case_add_doubt(c, S(DOUBT_FILTERED));
        capture->cases_behind_filter++;
    }
    struct allowance interrupted = allowance_suspend();
    if (capture->refused)
        case_free(c);
    else
        capture->refused = !capture->events->on_case(capture->user, c, &capture->refusal);
    allowance_resume(interrupted);
}

static void look_for_outage(struct capture *capture)
{
    struct outage outage = capture->source ? source_look_for_outage(capture->source) : (struct outage){0};
    capture->upsets.outages += outage.is_new;
    capture->upsets.interface_is_away = outage.goes_on;
    if (outage.until_ns)
        cases_note_outage(capture->cases, outage.from_ns, outage.until_ns);
    if (outage.until_ns && !outage.goes_on)
        add_host_addresses(capture->cases);
}

void tick_if_due(void *user)
{
    struct capture *capture = user;
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns < capture->next_tick_ns)
        return;
    relay_catch_up(capture->relay);
    if (capture->refused)
        return;
    capture->next_tick_ns = now_ns + TICK_MS * NS_PER_MS;
    look_for_outage(capture);
    if (capture->keylogs)
        keylogs_read(capture->keylogs);
    struct capture_progress progress = capture_progress(capture);
    struct allowance interrupted = allowance_suspend();
    capture->refused = !capture->events->on_tick(capture->user, &progress, &capture->refusal);
    allowance_resume(interrupted);
}

static void take_packet(struct capture *capture, const struct packet *packet)
{
    /* First, so that a turn which comes after the settling time finds its old case gone. */
    relay_tick(capture->relay, packet->time_ns);
    traffic_packet(capture->traffic, packet);
    if (++capture->packets % PACKETS_PER_CLOCK_READ == 0)
        tick_if_due(capture);
}

static void wait_for_packets(struct capture *capture)
{
    int64_t seen_until_ns = source_seen_until_ns(capture->source);
    traffic_tick(capture->traffic, seen_until_ns);
    relay_tick(capture->relay, seen_until_ns);
    tick_if_due(capture);
    begin_work(capture);
    relay_catch_up(capture->relay);
    /* A signal ends the wait early, which does no harm. */
    (void)poll(&(struct pollfd){.fd = source_fd(capture->source), .events = POLLIN}, 1, TICK_MS);
}

static bool read_packets(struct capture *capture, struct error *err)
{
    while (!capture->refused) {
        begin_work(capture);
        struct packet packet;
        enum source_status status = keylogs_next_packet(capture->keylogs, &packet, err);
        follow_clock(capture);
        switch (status) {
        case SOURCE_PACKET:
            take_packet(capture, &packet);
            break;
        case SOURCE_IDLE:
            wait_for_packets(capture);
            break;
        case SOURCE_END:
            return true;
        case SOURCE_FAILED:
            return false;
        }
    }
    return true;
}

static bool read_exchanges(struct capture *capture, struct error *err)
{
    enum intake_status status = INTAKE_MORE;
    while (status == INTAKE_MORE && !capture->refused) {
        begin_work(capture);
        status = intake_step(capture->intake, TICK_MS, err);
        tick_if_due(capture);
    }
    intake_finish(capture->intake);
    return status != INTAKE_FAILED;
}

bool capture_run(struct capture *capture, const struct capture_events *events, void *user, struct error *err)
{
    capture->events = events;
    capture->user = user;
    if (capture->source && capture->options.is_threaded && !relay_start_thread(capture->relay, err))
        return false;
    bool whole = capture->intake ? read_exchanges(capture, err) : read_packets(capture, err);
    relay_join(capture->relay);
    look_for_outage(capture);
    begin_work(capture);
    traffic_finish(capture->traffic);
    cases_finish(capture->cases, !whole);
    allowance_set(SIZE_MAX, SIZE_MAX);
    if (capture->refused)
        *err = capture->refusal;
    return whole && !capture->refused;
}
