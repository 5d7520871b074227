/* Puts a capture together. */
#include "capture/parts.h"

#include <ifaddrs.h>
#include <netinet/in.h>

/* An agent that listens on loopback still makes its calls from the host's other addresses. */
void add_host_addresses(struct cases *cases)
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
        .while_waiting = tick_if_due,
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
        .on_case = hand_over_case,
        .user = capture,
    });
    capture->relay = relay_new(capture->cases, &capture->options.budget);
    capture->traffic = options->is_threaded ? traffic_new(&relay_events, capture->relay)
                                            : traffic_new(&cases_events, capture->cases);
    traffic_keep_within(capture->traffic, &options->budget);
    *traffic_unread(capture->traffic) =
        (struct unread){.is_agents = relay_is_outbound, .user = capture->relay};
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
    relay_free(capture->relay);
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

void capture_change_filters(struct capture *capture, struct capture_rules rules)
{
    cases_change_filters(capture->cases, rules);
}
