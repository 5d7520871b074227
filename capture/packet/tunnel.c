/* Tunnels, and the UDP that most of them ride on. Their ids are ignored: see docs/wire.md. */
#include "capture/packet/frame.h"

#include <net/ethernet.h>

enum {
    PORT_HTTPS = 443,
    PORT_IPSEC = 4500,
    PORT_GRE = 4754,
    PORT_VXLAN = 4789,
    PORT_VXLAN_GPE = 4790,
    PORT_GENEVE = 6081,
    PORT_MPLS = 6635,
    PORT_LINUX_VXLAN = 8472,
    PORT_WIREGUARD = 51820,
};

static const struct route udp_ports[] = {
    {PORT_GRE, GRE},       {PORT_VXLAN, VXLAN}, {PORT_VXLAN_GPE, VXLAN},     {PORT_LINUX_VXLAN, VXLAN},
    {PORT_GENEVE, GENEVE}, {PORT_MPLS, MPLS},   {PORT_IPSEC, CLOSED_TUNNEL}, {OTHERWISE, OTHER_UDP},
};

/* Only a handshake states its version (RFC 9000 17.2). Later packets are known by their port and one bit. */
static bool is_quic(const struct frame *f)
{
    enum { LONG_HEADER = 0x80, FIXED_BIT = 0x40, VERSION_2 = 0x6B3343CF, DRAFTS = 0xFF0000, MIN_BYTES = 21 };
    uint32_t first = peek_be(f, 0, 1), version = peek_be(f, 1, 4);
    if (f->bytes.rest.len + f->missing_len < MIN_BYTES || !(first & FIXED_BIT))
        return false;
    if (f->segment->from.port == PORT_HTTPS || f->segment->to.port == PORT_HTTPS)
        return true;
    return first & LONG_HEADER && (version == 1 || version == VERSION_2 || version >> 8 == DRAFTS);
}

/* Its port is also an ephemeral one, so the type of a data message must agree. */
static bool is_wireguard(const struct frame *f)
{
    enum { DATA_MESSAGE = 0x04000000 };
    return (f->segment->from.port == PORT_WIREGUARD || f->segment->to.port == PORT_WIREGUARD) &&
           peek_be(f, 0, 4) == DATA_MESSAGE;
}

enum layer read_udp(struct frame *f)
{
    f->segment->from.port = read_be16(&f->bytes);
    f->segment->to.port = read_be16(&f->bytes);
    read_be32(&f->bytes); /* length and checksum */
    enum layer next = follow(udp_ports, f->segment->to.port);
    if (next != OTHER_UDP)
        return next;
    return is_quic(f) ? QUIC : is_wireguard(f) ? CLOSED_TUNNEL : OTHER_UDP;
}

/* RFC 7348, and the extension (GPE) that names what it carries. */
enum layer read_vxlan(struct frame *f)
{
    enum { HAS_NETWORK_ID = 0x08, HAS_PROTOCOL = 0x04 };
    static const struct route protocols[] = {
        {1, IPV4}, {2, IPV6}, {3, ETHERNET}, {5, MPLS}, {OTHERWISE, CLOSED_TUNNEL}};
    uint32_t flags = peek_be(f, 0, 1), protocol = peek_be(f, 3, 1);
    if (!(flags & HAS_NETWORK_ID))
        return OTHER_UDP;
    read_bytes(&f->bytes, 8);
    return flags & HAS_PROTOCOL ? follow(protocols, (int)protocol) : ETHERNET;
}

/* RFC 8926. */
enum layer read_geneve(struct frame *f)
{
    uint8_t version_and_words = read_u8(&f->bytes);
    if (version_and_words >> 6 != 0)
        return OTHER_UDP;
    read_u8(&f->bytes); /* flags */
    enum layer next = layer_of_ether_type(read_be16(&f->bytes));
    read_bytes(&f->bytes, 4 + (size_t)version_and_words * 4); /* network id and options */
    return next;
}

/* RFC 2784 and 2890, and version 1 of RFC 2637. Each of these flags adds a word to the header. */
enum layer read_gre(struct frame *f)
{
    enum { CHECKSUM = 0x8000, KEY = 0x2000, SEQUENCE = 0x1000, ACKNOWLEDGEMENT = 0x80 };
    enum { ROUTING = 0x4000, VERSION = 0x7 };
    unsigned flags = read_be16(&f->bytes);
    uint16_t type = read_be16(&f->bytes);
    if (flags & ROUTING || (flags & VERSION) > 1)
        return CLOSED_TUNNEL;
    unsigned words = flags & (CHECKSUM | KEY | SEQUENCE | (flags & VERSION ? ACKNOWLEDGEMENT : 0));
    read_bytes(&f->bytes, 4 * (size_t)__builtin_popcount(words));
    if (!f->bytes.rest.len && !f->missing_len) /* a keepalive or an acknowledgement */
        return NOT_IP;
    if (type == ETH_P_ERSPAN || type == ETH_P_ERSPAN2) /* type I has no sequence number and no header */
        return type == ETH_P_ERSPAN && !(flags & SEQUENCE) ? ETHERNET : ERSPAN;
    enum layer next = layer_of_ether_type(type);
    return next == NOT_IP ? CLOSED_TUNNEL : next;
}

/* draft-foschiano-erspan: version 1 is type II, and version 2 is type III. */
enum layer read_erspan(struct frame *f)
{
    enum { HAS_SUBHEADER = 0x1 };
    static const struct route frame_types[] = {{0, ETHERNET}, {2, ANY_IP}, {OTHERWISE, CLOSED_TUNNEL}};
    uint64_t version = read_be(&f->bytes, 8) >> 60;
    if (version != 2)
        return version == 1 ? ETHERNET : CLOSED_TUNNEL;
    uint32_t word = read_be32(&f->bytes);
    read_bytes(&f->bytes, word & HAS_SUBHEADER ? 8 : 0);
    return follow(frame_types, (int)(word >> 10 & 0x1F));
}
