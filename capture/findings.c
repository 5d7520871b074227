/* What a capture has seen, for people and for metrics. */
#include "capture/parts.h"

enum { MAX_PORTS_NAMED = 12 };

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

struct capture_upsets capture_upsets(const struct capture *capture)
{
    struct capture_upsets upsets = capture->upsets;
    upsets.denied_keylog = capture->keylogs ? keylogs_denied(capture->keylogs) : NULL;
    upsets.clock_jumps = clock_of(capture)->jumps;
    upsets.last_jump_ns = clock_of(capture)->last_jump_ns;
    return upsets;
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
