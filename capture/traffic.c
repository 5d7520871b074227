#include "capture/traffic.h"

#include "capture/tcp/tcp.h"
#include "capture/tls/tls.h"

enum { MAX_CONNECTIONS = 128 * 1024 };

struct traffic {
    struct tally tally;
    struct stream_output output;
    struct fragments *fragments;
    struct tcp *tcp;
};

struct traffic *traffic_new(const struct exchange_events *events, void *user)
{
    struct traffic *traffic = must_alloc(sizeof(*traffic));
    tally_init(&traffic->tally);
    traffic->output = (struct stream_output){.events = events, .user = user, .tally = &traffic->tally};
    traffic->fragments = fragments_new(&traffic->tally);
    traffic->output.tls = tls_new(&traffic->tally);
    traffic->tcp = tcp_new(&traffic->output, (struct tcp_limits){MAX_CONNECTIONS, SIZE_MAX});
    return traffic;
}

void traffic_skip_own(struct traffic *traffic)
{
    tcp_skip_own(traffic->tcp);
}

void traffic_free(struct traffic *traffic)
{
    if (!traffic)
        return;
    tcp_free(traffic->tcp);
    fragments_free(traffic->fragments);
    tls_free(traffic->output.tls);
    arena_free(&traffic->output.unread.arena);
    free(traffic);
}

void traffic_keep_within(struct traffic *traffic, const struct budget *budget)
{
    tcp_limit_memory(traffic->tcp, budget->arriving_bytes);
    tls_limit_secrets(traffic->output.tls, budget->secrets_bytes);
    fragments_limit(traffic->fragments, budget->fragments_bytes);
}

size_t traffic_held_bytes(const struct traffic *traffic)
{
    return tcp_held_bytes(traffic->tcp) + tls_secrets_bytes(traffic->output.tls) +
           fragments_held_bytes(traffic->fragments);
}

/* It may hide a call, as undecrypted TLS may. */
static void report_quic(struct traffic *traffic, const struct segment *s)
{
    bool from_client = s->from.port > s->to.port;
    traffic->output.events->on_unreadable(traffic->output.user, from_client ? s->from : s->to,
                                          from_client ? s->to : s->from, UNREADABLE_TLS, s->time_ns);
}

void traffic_packet(struct traffic *traffic, const struct packet *packet)
{
    tally_of(&traffic->tally, packets)++;
    struct segment segment;
    enum packet_content content = packet_decode(packet, traffic->fragments, &segment, &traffic->tally);
    if (content == PACKET_QUIC)
        report_quic(traffic, &segment);
    if (content == PACKET_TCP)
        tcp_segment(traffic->tcp, &segment);
    else
        tcp_tick(traffic->tcp, packet->time_ns);
}

void traffic_tick(struct traffic *traffic, int64_t now_ns)
{
    fragments_tick(traffic->fragments, now_ns);
    tcp_tick(traffic->tcp, now_ns);
}

void traffic_finish(struct traffic *traffic)
{
    fragments_finish(traffic->fragments);
    tcp_finish(traffic->tcp);
}

struct tls *traffic_tls(const struct traffic *traffic)
{
    return traffic->output.tls;
}

struct counters traffic_counters(const struct traffic *traffic)
{
    return (struct counters){traffic->tally.items, TALLY_COUNT};
}

struct unread *traffic_unread(struct traffic *traffic)
{
    return &traffic->output.unread;
}

bool traffic_port_carried(const struct traffic *traffic, uint16_t port, enum port_use use)
{
    return port_set_has(use == PORT_HTTP ? &traffic->output.http_ports : &traffic->output.tls_ports, port);
}
