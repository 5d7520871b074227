/* Each layer takes its header off the frame and names the next, so a new link or tunnel is one more row. */
#include "capture/packet/packet.h"

#include "core/base/reader.h"

#include <net/ethernet.h>
#include <netinet/in.h>
#include <pcap/dlt.h>

enum layer {
    ETHERNET,
    VLAN,
    COOKED_V1,
    COOKED_V2,
    BSD_LOOPBACK,
    ANY_IP,
    IPV4,
    IPV6,
    IPV6_OPTIONS,
    IPV6_FRAGMENT,
    IP_AUTHENTICATION,
    UDP,
    TCP,
    /* Where decoding ends. */
    FOUND,
    UNKNOWN_LINK,
    NOT_IP,
    NOT_TCP,
    TUNNEL,
    FRAGMENT,
    CUT_SHORT,
    MALFORMED,
};

enum { IPV4_HEADER_BYTES = 20, TCP_HEADER_BYTES = 20, MAX_LAYERS = 32 };

struct frame {
    struct reader bytes;
    size_t missing_len; /* what followed `bytes` on the wire */
    struct segment *segment;
};

/* A table ends with the number OTHERWISE. */
struct route {
    int number;
    enum layer layer;
};

enum { OTHERWISE = -1, DLT_RAW_OF_OPENBSD = 14 };

static const struct route link_types[] = {
    {DLT_EN10MB, ETHERNET},       {DLT_LINUX_SLL, COOKED_V1}, {DLT_LINUX_SLL2, COOKED_V2},
    {DLT_NULL, BSD_LOOPBACK},     {DLT_LOOP, BSD_LOOPBACK},   {DLT_RAW, ANY_IP},
    {DLT_RAW_OF_OPENBSD, ANY_IP}, {DLT_IPV4, IPV4},           {DLT_IPV6, IPV6},
    {OTHERWISE, UNKNOWN_LINK},
};

static const struct route ether_types[] = {
    {ETH_P_IP, IPV4},    {ETH_P_IPV6, IPV6},      {ETH_P_8021Q, VLAN},     {ETH_P_8021AD, VLAN},
    {ETH_P_QINQ1, VLAN}, {ETH_P_MPLS_UC, TUNNEL}, {ETH_P_PPP_SES, TUNNEL}, {OTHERWISE, NOT_IP},
};

static const struct route ip_protocols[] = {
    {IPPROTO_TCP, TCP},
    {IPPROTO_UDP, UDP},
    {IPPROTO_HOPOPTS, IPV6_OPTIONS},
    {IPPROTO_ROUTING, IPV6_OPTIONS},
    {IPPROTO_DSTOPTS, IPV6_OPTIONS},
    {IPPROTO_FRAGMENT, IPV6_FRAGMENT},
    {IPPROTO_AH, IP_AUTHENTICATION},
    {IPPROTO_GRE, TUNNEL},
    {IPPROTO_IPIP, TUNNEL},
    {IPPROTO_IPV6, TUNNEL},
    {IPPROTO_ESP, TUNNEL},
    {OTHERWISE, NOT_TCP},
};

enum { PORT_GRE = 4754, PORT_VXLAN = 4789, PORT_GENEVE = 6081, PORT_LINUX_VXLAN = 8472 };

static const struct route udp_ports[] = {
    {PORT_GRE, TUNNEL},         {PORT_VXLAN, TUNNEL}, {PORT_GENEVE, TUNNEL},
    {PORT_LINUX_VXLAN, TUNNEL}, {OTHERWISE, NOT_TCP},
};

static enum layer follow(const struct route *route, int number)
{
    while (route->number != number && route->number != OTHERWISE)
        route++;
    return route->layer;
}

/* For a header that is only of interest for its EtherType. */
static enum layer read_ether_type(struct frame *f, size_t bytes_before, size_t bytes_after)
{
    read_bytes(&f->bytes, bytes_before);
    uint16_t type = read_be16(&f->bytes);
    read_bytes(&f->bytes, bytes_after);
    return follow(ether_types, type);
}

static enum layer read_ethernet(struct frame *f)
{
    return read_ether_type(f, 2 * ETH_ALEN, 0);
}

static enum layer read_vlan(struct frame *f)
{
    return read_ether_type(f, 2, 0);
}

static enum layer read_cooked_v1(struct frame *f)
{
    return read_ether_type(f, 14, 0);
}

static enum layer read_cooked_v2(struct frame *f)
{
    return read_ether_type(f, 0, 18);
}

/* Its address family differs in value and byte order between systems; the IP version says the same. */
static enum layer read_bsd_loopback(struct frame *f)
{
    read_be32(&f->bytes);
    return ANY_IP;
}

static enum layer read_any_ip(struct frame *f)
{
    struct reader ahead = f->bytes;
    int version = read_u8(&ahead) >> 4;
    return version == 4 ? IPV4 : version == 6 ? IPV6 : NOT_IP;
}

/* Drops the link's padding after `len` bytes, or notes how many of them were not captured. */
static void limit_to(struct frame *f, size_t len)
{
    f->bytes.rest = slice_head(f->bytes.rest, len);
    f->missing_len = len - f->bytes.rest.len;
}

static void read_address(struct reader *r, size_t len, struct endpoint *endpoint)
{
    struct slice address = read_bytes(r, len);
    *endpoint = (struct endpoint){.address = {[10] = 0xFF, [11] = 0xFF}};
    if (address.len)
        memcpy(endpoint->address + sizeof(endpoint->address) - len, address.ptr, len);
}

/* In both versions of IP, a length of 0 marks an offloaded packet too large to state its own. */
static enum layer read_ipv4(struct frame *f)
{
    enum { MORE_FRAGMENTS_OR_OFFSET = 0x3FFF };
    struct reader *r = &f->bytes;
    uint8_t version_and_words = read_u8(r);
    read_u8(r); /* type of service */
    size_t total_len = read_be16(r), header_len = (size_t)(version_and_words & 0xF) * 4;
    read_be16(r); /* identification */
    bool fragment = read_be16(r) & MORE_FRAGMENTS_OR_OFFSET;
    read_u8(r); /* time to live */
    enum layer next = follow(ip_protocols, read_u8(r));
    read_be16(r); /* checksum */
    read_address(r, sizeof(struct in_addr), &f->segment->from);
    read_address(r, sizeof(struct in_addr), &f->segment->to);
    if (version_and_words >> 4 != 4 || header_len < IPV4_HEADER_BYTES ||
        (total_len && total_len < header_len))
        return MALFORMED;
    read_bytes(r, header_len - IPV4_HEADER_BYTES);
    if (total_len && !r->failed)
        limit_to(f, total_len - header_len);
    return fragment && next != NOT_TCP ? FRAGMENT : next;
}

static enum layer read_ipv6(struct frame *f)
{
    struct reader *r = &f->bytes;
    uint32_t version = read_be32(r) >> 28;
    size_t payload_len = read_be16(r);
    enum layer next = follow(ip_protocols, read_u8(r));
    read_u8(r); /* hop limit */
    read_address(r, sizeof(struct in6_addr), &f->segment->from);
    read_address(r, sizeof(struct in6_addr), &f->segment->to);
    if (payload_len && !r->failed)
        limit_to(f, payload_len);
    return version == 6 ? next : MALFORMED;
}

/* An extension header is 8 bytes, and as many more units as it states. */
static enum layer read_extension(struct frame *f, size_t unit_bytes)
{
    enum layer next = follow(ip_protocols, read_u8(&f->bytes));
    size_t units = read_u8(&f->bytes);
    read_bytes(&f->bytes, 6 + units * unit_bytes);
    return next;
}

static enum layer read_ipv6_options(struct frame *f)
{
    return read_extension(f, 8);
}

static enum layer read_ip_authentication(struct frame *f)
{
    return read_extension(f, 4);
}

/* RFC 6946: with no offset and no more to come, the fragment is the whole packet. */
static enum layer read_ipv6_fragment(struct frame *f)
{
    enum { OFFSET_OR_MORE_FRAGMENTS = 0xFFF9 };
    enum layer next = follow(ip_protocols, read_u8(&f->bytes));
    read_u8(&f->bytes); /* reserved */
    bool fragment = read_be16(&f->bytes) & OFFSET_OR_MORE_FRAGMENTS;
    read_be32(&f->bytes); /* identification */
    return fragment && next != NOT_TCP ? FRAGMENT : next;
}

static enum layer read_udp(struct frame *f)
{
    read_be16(&f->bytes); /* source port */
    return follow(udp_ports, read_be16(&f->bytes));
}

static enum layer read_tcp(struct frame *f)
{
    struct reader *r = &f->bytes;
    struct segment *s = f->segment;
    s->from.port = read_be16(r);
    s->to.port = read_be16(r);
    s->seq = read_be32(r);
    s->ack = read_be32(r);
    size_t header_len = (size_t)(read_u8(r) >> 4) * 4;
    s->flags = read_u8(r);
    read_bytes(r, 6); /* window, checksum and urgent pointer */

    /* The options need not have been captured: the length of what follows them is still known. */
    size_t wire_len = TCP_HEADER_BYTES + r->rest.len + f->missing_len;
    if (header_len < TCP_HEADER_BYTES || header_len > wire_len)
        return MALFORMED;
    s->payload = slice_from(r->rest, header_len - TCP_HEADER_BYTES);
    s->missing_len = wire_len - header_len - s->payload.len;
    return FOUND;
}

static enum layer (*const read_layer[FOUND])(struct frame *f) = {
    [ETHERNET] = read_ethernet,
    [VLAN] = read_vlan,
    [COOKED_V1] = read_cooked_v1,
    [COOKED_V2] = read_cooked_v2,
    [BSD_LOOPBACK] = read_bsd_loopback,
    [ANY_IP] = read_any_ip,
    [IPV4] = read_ipv4,
    [IPV6] = read_ipv6,
    [IPV6_OPTIONS] = read_ipv6_options,
    [IPV6_FRAGMENT] = read_ipv6_fragment,
    [IP_AUTHENTICATION] = read_ip_authentication,
    [UDP] = read_udp,
    [TCP] = read_tcp,
};

static const int tally_of_ending[] = {
    [UNKNOWN_LINK] = TALLY_packets_unknown_link, [NOT_IP] = TALLY_packets_not_ip,
    [NOT_TCP] = TALLY_packets_not_tcp,           [TUNNEL] = TALLY_packets_tunnelled,
    [FRAGMENT] = TALLY_packets_fragmented,       [CUT_SHORT] = TALLY_packets_cut_short,
    [MALFORMED] = TALLY_packets_malformed,
};

bool packet_link_is_read(int link_type)
{
    return follow(link_types, link_type) != UNKNOWN_LINK;
}

bool packet_decode(const struct packet *packet, struct segment *segment, struct tally *tally)
{
    *segment = (struct segment){.time_ns = packet->time_ns};
    struct frame frame = {
        .bytes = reader_of(packet->bytes),
        .missing_len = max_size(packet->original_len, packet->bytes.len) - packet->bytes.len,
        .segment = segment,
    };
    enum layer layer = follow(link_types, packet->link_type);
    for (int depth = 0; layer < FOUND; depth++) {
        layer = depth < MAX_LAYERS ? read_layer[layer](&frame) : MALFORMED;
        if (frame.bytes.failed)
            layer = frame.missing_len ? CUT_SHORT : MALFORMED;
    }
    if (layer != FOUND)
        tally->items[tally_of_ending[layer]].value++;
    return layer == FOUND;
}
