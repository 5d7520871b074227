#include "capture/capture.h"

#include "capture/cases/cases.h"
#include "capture/intake.h"
#include "capture/keylog/keylog.h"
#include "capture/source/source.h"
#include "capture/traffic.h"
#include "core/base/allowance.h"
#include "core/base/clock.h"

#include <ifaddrs.h>
#include <netinet/in.h>
#include <poll.h>

enum { TICK_MS = 100, PACKETS_PER_CLOCK_READ = 64, MAX_PORTS_NAMED = 12 };

struct capture {
    struct capture_options options;
    struct source *source; /* of packets, or else */
    struct intake *intake; /* of whole exchanges */
    struct traffic *traffic;
    struct keylogs *keylogs;
    struct cases *cases;
    struct arena arena;
    LIST(struct counter) account;
    unread_list unread;
    /* Of the run. */
    const struct capture_events *events;
    void *user;
    bool refused; /* an event failed */
    struct error refusal;
    uint64_t packets, exchanges_kept, cases_without_baseline, cases_behind_filter;
    int64_t next_tick_ns;
    struct capture_upsets upsets;
};

/* What BPF drops leaves no trace, so the only sign is an agent that seems never to call anything. */
static bool filter_may_hide_calls(const struct capture *capture)
{
    return capture->options.filter && capture->options.port &&
           !cases_counters(capture->cases).items[CASES_calls].value;
}

static const struct steady_clock *clock_of(const struct capture *capture)
{
    static const struct steady_clock of_a_file = {0};
    const struct steady_clock *clock =
        capture->intake ? intake_clock(capture->intake) : source_clock(capture->source);
    return clock ? clock : &of_a_file;
}

static size_t arriving_bytes(const struct capture *capture)
{
    return capture->intake ? capture->options.budget.arriving_bytes
                           : traffic_held_bytes(capture->traffic) + keylogs_waiting_bytes(capture->keylogs);
}

static size_t less(size_t bytes, size_t taken)
{
    return bytes - min_size(bytes, taken);
}

size_t capture_work_bytes(const struct capture *capture)
{
    const struct budget *budget = &capture->options.budget;
    return less(budget->work_bytes + budget->pool_bytes,
                arriving_bytes(capture) + cases_held_bytes(capture->cases));
}

/* Before each packet, and before each wait. */
static void begin_work(struct capture *capture)
{
    const struct budget *budget = &capture->options.budget;
    size_t arriving = arriving_bytes(capture), left = less(budget->pool_bytes, arriving);
    cases_fit_within(capture->cases, min_size(left, budget->cases_bytes));
    allowance_set(budget->work_bytes + less(left, cases_held_bytes(capture->cases)),
                  budget->thread_work_bytes);
}

static void hand_over(void *user, struct agent_case *c)
{
    struct capture *capture = user;
    steady_restore_times(clock_of(capture), c);
    if (capture->intake && !intake_has_baseline(capture->intake)) {
        case_add_doubt(c, S(DOUBT_NO_BASELINE));
        capture->cases_without_baseline++;
    }
    if (filter_may_hide_calls(capture)) {
        case_add_doubt(c, S(DOUBT_FILTERED));
        capture->cases_behind_filter++;
    }
    capture->exchanges_kept += case_exchange_count(c);
    struct allowance interrupted = allowance_suspend();
    if (capture->refused)
        case_free(c);
    else
        capture->refused = !capture->events->on_case(capture->user, c, &capture->refusal);
    allowance_resume(interrupted);
}

/* An agent that listens on loopback still makes its calls from the host's other addresses. */
static void add_host_addresses(struct cases *cases)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        const void *address = one->ifa_addr;
        int family = address ? one->ifa_addr->sa_family : AF_UNSPEC;
        struct endpoint host = {.address = {[10] = 0xFF, 0xFF}};
        if (family == AF_INET)
            memcpy(host.address + 12, &((const struct sockaddr_in *)address)->sin_addr, 4);
        else if (family == AF_INET6)
            memcpy(host.address, &((const struct sockaddr_in6 *)address)->sin6_addr, 16);
        else
            continue;
        cases_add_agent_address(cases, host);
    }
    freeifaddrs(all);
}

static bool open_file(struct capture *capture, struct error *err)
{
    struct infile *in = infile_open(capture->options.files[0], err);
    enum import_format format;
    if (!in || !intake_format_of(in, &format, err)) {
        infile_close(in);
        return false;
    }
    if (format == IMPORT_NONE)
        capture->source = source_open_infile(in, err);
    else
        capture->intake = intake_open_file(in, format, capture->options.port,
                                           capture->options.budget.arriving_bytes, capture->cases);
    return capture->source || capture->intake;
}

static void open_series(struct capture *capture, struct error *err)
{
    const struct capture_options *options = &capture->options;
    capture->intake = intake_open_series(options->files, options->file_count, options->port,
                                         options->budget.arriving_bytes, capture->cases);
    if (!capture->intake)
        capture->source = source_open_series(options->files, options->file_count, err);
}

static bool open_source(struct capture *capture, struct error *err)
{
    const struct capture_options *options = &capture->options;
    if (options->listen)
        capture->intake = intake_open_mirror(options->listen, &options->budget, capture->cases, err);
    else if (options->interface)
        capture->source = source_open_live(options->interface, options->budget.ring_bytes, err);
    else if (source_is_series(options->files, options->file_count))
        open_series(capture, err);
    else
        return open_file(capture, err);
    return capture->source || capture->intake;
}

static bool set_filter(struct capture *capture, struct error *err)
{
    if (!capture->options.filter)
        return true;
    if (capture->source)
        return source_set_filter(capture->source, capture->options.filter, err);
    error_set(err, "--filter chooses packets, and this source has none");
    return fail_hint(err, "leave it out, or use it with -i or with a pcap or pcapng file");
}

static void tick_if_due(struct capture *capture);

static void tick_while_waiting(void *capture)
{
    tick_if_due(capture);
}

static void add_secrets(void *tls, struct slice key_log)
{
    tls_add_secrets(tls, key_log);
}

static bool open_keylogs(struct capture *capture, struct error *err)
{
    struct keylogs_options options = {
        .paths = capture->options.keylogs,
        .count = capture->options.keylog_count,
        .live = capture->options.interface != NULL,
        .max_waiting_bytes = min_size(capture->options.budget.waiting_bytes, KEYLOG_MAX_WAITING_BYTES),
        .tls = traffic_tls(capture->traffic),
        .source = capture->source,
        .while_waiting = tick_while_waiting,
        .user = capture,
    };
    source_on_secrets(capture->source, add_secrets, options.tls);
    capture->keylogs = keylogs_open(&options, err);
    return capture->keylogs != NULL;
}

struct capture *capture_open(const struct capture_options *options, struct error *err)
{
    struct capture *capture = must_alloc(sizeof(*capture));
    capture->options = *options;
    capture->cases = cases_new(&(struct cases_options){
        .port = options->listen ? 0 : options->port, /* all that is mirrored is a turn */
        .settle_ns = options->settle_ns,
        .max_held_bytes = options->budget.cases_bytes,
        .max_case_bytes = options->budget.conversation_bytes,
        .stores_early = options->budget.stores_early,
        .rules = options->rules,
        .key = options->key,
        .on_case = hand_over,
        .user = capture,
    });
    capture->traffic = traffic_new(&cases_events, capture->cases);
    traffic_keep_within(capture->traffic, &options->budget);
    *traffic_unread(capture->traffic) =
        (struct unread){.is_agents = cases_is_outbound, .user = capture->cases};
    if (options->interface) {
        add_host_addresses(capture->cases);
        traffic_skip_own(capture->traffic);
    }
    if (!open_source(capture, err) || !set_filter(capture, err) ||
        (capture->source && !open_keylogs(capture, err)))
        capture_close(TAKE(capture));
    return capture;
}

void capture_close(struct capture *capture)
{
    if (!capture)
        return;
    keylogs_close(capture->keylogs);
    traffic_free(capture->traffic);
    cases_free(capture->cases);
    if (capture->source)
        source_close(capture->source);
    intake_close(capture->intake);
    arena_free(&capture->arena);
    free(capture);
}

void capture_stop(struct capture *capture)
{
    if (capture->intake)
        intake_stop(capture->intake);
    else
        source_stop(capture->source);
}

const char *capture_listening_on(const struct capture *capture)
{
    return capture->intake ? intake_address(capture->intake) : NULL;
}

struct capture_progress capture_progress(const struct capture *capture)
{
    struct source_progress source =
        capture->intake ? intake_progress(capture->intake) : source_progress(capture->source);
    const struct counter *counted = cases_counters(capture->cases).items;
    return (struct capture_progress){
        .done_bytes = source.done_bytes,
        .total_bytes = source.total_bytes,
        .turns = counted[CASES_turns].value,
        .calls = counted[CASES_calls].value,
        .cases = counted[CASES_cases].value,
        .held_bytes = cases_held_bytes(capture->cases),
    };
}

void capture_change_filters(struct capture *capture, struct capture_rules rules)
{
    cases_change_filters(capture->cases, rules);
}

struct capture_upsets capture_upsets(const struct capture *capture)
{
    struct capture_upsets upsets = capture->upsets;
    upsets.denied_keylog = capture->keylogs ? keylogs_denied(capture->keylogs) : NULL;
    upsets.clock_jumps = clock_of(capture)->jumps;
    upsets.last_jump_ns = clock_of(capture)->last_jump_ns;
    return upsets;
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

static void tick_if_due(struct capture *capture)
{
    int64_t now_ns = clock_monotonic_ns();
    if (capture->refused || now_ns < capture->next_tick_ns)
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
    cases_tick(capture->cases, packet->time_ns);
    traffic_packet(capture->traffic, packet);
    if (++capture->packets % PACKETS_PER_CLOCK_READ == 0)
        tick_if_due(capture);
}

static void wait_for_packets(struct capture *capture)
{
    int64_t seen_until_ns = source_seen_until_ns(capture->source);
    traffic_tick(capture->traffic, seen_until_ns);
    cases_tick(capture->cases, seen_until_ns);
    tick_if_due(capture);
    begin_work(capture);
    /* A signal ends the wait early, which does no harm. */
    (void)poll(&(struct pollfd){.fd = source_fd(capture->source), .events = POLLIN}, 1, TICK_MS);
}

static bool read_packets(struct capture *capture, struct error *err)
{
    while (!capture->refused) {
        begin_work(capture);
        struct packet packet;
        switch (keylogs_next_packet(capture->keylogs, &packet, err)) {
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
    bool whole = capture->intake ? read_exchanges(capture, err) : read_packets(capture, err);
    look_for_outage(capture);
    begin_work(capture);
    traffic_finish(capture->traffic);
    cases_finish(capture->cases, !whole);
    allowance_set(SIZE_MAX, SIZE_MAX);
    if (capture->refused)
        *err = capture->refusal;
    return whole && !capture->refused;
}

static bool port_carried(const struct capture *capture, uint16_t port, enum port_use use)
{
    return capture->intake ? use == PORT_HTTP && intake_has_port(capture->intake, port)
                           : traffic_port_carried(capture->traffic, port, use);
}

/* "port 80" or "ports 80, 3000"; empty if there is none. */
static struct slice name_ports(struct arena *arena, const struct capture *capture, enum port_use use)
{
    AUTO_BUFFER struct buffer list = {0};
    unsigned count = 0;
    for (unsigned port = 1; port <= UINT16_MAX; port++)
        if (port_carried(capture, (uint16_t)port, use) && ++count <= MAX_PORTS_NAMED)
            buffer_printf(&list, "%s%u", count > 1 ? ", " : "", port);
    if (count > MAX_PORTS_NAMED)
        buffer_printf(&list, " and %u more", count - MAX_PORTS_NAMED);
    return count ? arena_printf(arena, "port%s %.*s", count > 1 ? "s" : "", FMT(buffer_slice(&list))) : S("");
}

#define TLS_FIX \
    "give --keylog the secrets, or capture where the traffic is plain HTTP, such as between the proxy " \
    "that ends TLS and the agent"

bool capture_check_found_turns(const struct capture *capture, struct error *err)
{
    if (cases_counters(capture->cases).items[CASES_turns].value)
        return true;
    AUTO_ARENA struct arena arena = {0};
    const struct capture_options *options = &capture->options;
    if (options->listen) {
        error_set(err, "no request was mirrored to %s", capture_listening_on(capture));
        return fail_hint(err, "point the proxy's mirror at that address; from another host, name one that it "
                              "can reach, such as --listen 0.0.0.0:PORT");
    }
    const char *where =
        options->interface ? arena_printf(&arena, "on %s", options->interface).ptr
                           : arena_printf(&arena, "in %s%s", options->files[0],
                                          options->file_count > 1 ? " and the other files" : "")
                                 .ptr;
    struct slice http = name_ports(&arena, capture, PORT_HTTP);
    struct slice tls = name_ports(&arena, capture, PORT_TLS);

    if (options->port && traffic_port_carried(capture->traffic, options->port, PORT_TLS)) {
        error_set(err, "the traffic to port %u %s is TLS, which could not be decrypted", options->port,
                  where);
        return fail_hint(err, TLS_FIX "%s%s", http.len ? "; HTTP was seen on " : "", http.ptr);
    }
    if (options->port)
        error_set(err, "no HTTP request to port %u %s", options->port, where);
    else
        error_set(err, "no HTTP request %s", where);
    if (options->port && http.len)
        return fail_hint(err, "HTTP was seen on %s%s%s; give --port the one that the agent listens on",
                         http.ptr, tls.len ? ", and TLS on " : "", tls.ptr);
    if (capture->intake)
        return fail_hint(err, "record while the agent serves requests, and export again");
    if (tls.len)
        return fail_hint(err, "there was only TLS, on %s; " TLS_FIX, tls.ptr);
    return fail_hint(err,
                     "%s; capture on the interface that the agent's traffic crosses (\"any\" takes all), "
                     "while it serves requests",
                     capture->packets ? "none of the packets held one" : "there were no packets");
}

struct counters capture_counters(struct capture *capture)
{
    const struct counter own[] = {
        {"exchanges_kept", "exchanges are in the cases", NULL, capture->exchanges_kept},
        {"case_without_baseline",
         "cases show none of the agent's calls, so replay can only list what is proposed",
         "for a verdict, capture the agent's calls too, and give --port", capture->cases_without_baseline},
        {"case_behind_packet_filter", "cases cannot be judged, because --filter has let no call through",
         "say what to leave out, as in 'not port 5432', rather than what to keep",
         capture->cases_behind_filter},
        {"clock_jumps", "times the wall clock jumped, which cut no conversation", NULL,
         clock_of(capture)->jumps},
        {"packet_filters", "packet filter was in use, and any call that it hid is in no case",
         "check that --filter lets all of the agent's calls through",
         capture->options.filter && capture->options.port},
    };
    struct counters stages[] = {capture->intake ? intake_counters(capture->intake)
                                                : source_counters(capture->source),
                                capture->intake ? (struct counters){0} : traffic_counters(capture->traffic),
                                cases_counters(capture->cases),
                                {own, COUNT_OF(own)}};
    capture->account.count = 0;
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++)
        EACH (counter, stages[stage])
            *list_push(&capture->arena, &capture->account) = *counter;
    return (struct counters){capture->account.items, capture->account.count};
}

struct undecrypted_list capture_undecrypted(const struct capture *capture)
{
    return tls_undecrypted(traffic_tls(capture->traffic));
}

unread_list capture_unread(struct capture *capture)
{
    unread_list *all = &capture->unread;
    all->count = 0;
    EACH (row, traffic_unread(capture->traffic)->servers)
        *list_push(&capture->arena, all) = *row;
    struct undecrypted_list undecrypted = capture_undecrypted(capture);
    EACH (row, undecrypted)
        *list_push(&capture->arena, all) =
            (struct unread_server){row->server, "TLS", row->reason.name, .connections = row->reason.value};
    return *all;
}
