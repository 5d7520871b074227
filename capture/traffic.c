#include "capture/traffic.h"

#include "capture/tcp/tcp.h"

enum { MAX_CONNECTIONS = 128 * 1024, MAX_HELD_BYTES = 512 * 1024 * 1024 };

struct traffic {
    struct tally tally;
    struct stream_output output;
    struct tcp *tcp;
};

struct traffic *traffic_new(const struct exchange_events *events, void *user)
{
    struct traffic *traffic = must_alloc(sizeof(*traffic));
    tally_init(&traffic->tally);
    traffic->output = (struct stream_output){.events = events, .user = user, .tally = &traffic->tally};
    traffic->tcp = tcp_new(&traffic->output, (struct tcp_limits){MAX_CONNECTIONS, MAX_HELD_BYTES});
    return traffic;
}

void traffic_free(struct traffic *traffic)
{
    if (!traffic)
        return;
    tcp_free(traffic->tcp);
    free(traffic);
}

void traffic_packet(struct traffic *traffic, const struct packet *packet)
{
    tally_of(&traffic->tally, packets)++;
    struct segment segment;
    if (packet_decode(packet, &segment, &traffic->tally))
        tcp_segment(traffic->tcp, &segment);
    else
        tcp_tick(traffic->tcp, packet->time_ns);
}

void traffic_tick(struct traffic *traffic, int64_t now_ns)
{
    tcp_tick(traffic->tcp, now_ns);
}

void traffic_finish(struct traffic *traffic)
{
    tcp_finish(traffic->tcp);
}

struct counters traffic_counters(const struct traffic *traffic)
{
    return (struct counters){traffic->tally.items, TALLY_COUNT};
}

bool traffic_port_carried(const struct traffic *traffic, uint16_t port, enum port_use use)
{
    return port_set_has(use == PORT_HTTP ? &traffic->output.http_ports : &traffic->output.tls_ports, port);
}
