#include "capture/packet/frame.h"

#include <pcap/dlt.h>

/* Bounds the depth of tunnels, labels and extension headers together. */
enum { MAX_LAYERS = 32 };

#define LAYER_ROW(id, name) [id] = read_##name,
static enum layer (*const read_layer[FOUND])(struct frame *f) = {LAYERS(LAYER_ROW)};

static const int tally_of_ending[] = {
    [QUIC] = TALLY_packets_quic,
    [OTHER_UDP] = TALLY_packets_udp,
    [UNKNOWN_LINK] = TALLY_packets_unknown_link,
    [NOT_IP] = TALLY_packets_not_ip,
    [NOT_TCP] = TALLY_packets_not_tcp,
    [CLOSED_TUNNEL] = TALLY_packets_tunnelled,
    [FRAGMENT] = TALLY_packets_fragmented,
    [CUT_SHORT] = TALLY_packets_cut_short,
    [MALFORMED] = TALLY_packets_malformed,
};

bool packet_link_is_read(int link_type)
{
    return layer_of_link_type(link_type) != UNKNOWN_LINK;
}

struct packet packet_without_host_header(struct packet packet)
{
    enum layer layer = layer_of_link_type(packet.link_type);
    if (layer != BSD_LOOPBACK && layer != NFLOG && layer != ANY_IP)
        return packet;
    struct frame frame = {.bytes = reader_of(packet.bytes)};
    read_layer[layer](&frame);
    packet.link_type = DLT_RAW;
    packet.original_len -= min_size(packet.original_len, packet.bytes.len - frame.bytes.rest.len);
    packet.bytes = frame.bytes.rest;
    return packet;
}

enum packet_content packet_decode(const struct packet *packet, struct fragments *fragments,
                                  struct segment *segment, struct tally *tally)
{
    fragments_tick(fragments, packet->time_ns);
    *segment = (struct segment){.time_ns = packet->time_ns};
    struct frame frame = {
        .bytes = reader_of(packet->bytes),
        .missing_len = max_size(packet->original_len, packet->bytes.len) - packet->bytes.len,
        .segment = segment,
        .fragments = fragments,
    };
    enum layer layer = layer_of_link_type(packet->link_type);
    for (int depth = 0; layer < FOUND; depth++) {
        layer = depth < MAX_LAYERS ? read_layer[layer](&frame) : CLOSED_TUNNEL;
        if (frame.bytes.failed)
            layer = frame.missing_len ? CUT_SHORT : MALFORMED;
    }
    if (layer != FOUND)
        tally->items[tally_of_ending[layer]].value++;
    return layer == FOUND ? PACKET_TCP : layer == QUIC ? PACKET_QUIC : PACKET_OTHER;
}
