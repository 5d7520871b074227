/* What comes before IP. */
#include "capture/packet/frame.h"

#include <net/ethernet.h>
#include <pcap/dlt.h>

enum { DLT_RAW_OF_OPENBSD = 14, ETHER_TYPE_PPP = 0x880B, ETHER_TYPE_MACSEC = 0x88E5 };

static const struct route link_types[] = {
    {DLT_EN10MB, ETHERNET},
    {DLT_LINUX_SLL, COOKED_V1},
    {DLT_LINUX_SLL2, COOKED_V2},
    {DLT_NULL, BSD_LOOPBACK},
    {DLT_LOOP, BSD_LOOPBACK},
    {DLT_RAW, ANY_IP},
    {DLT_RAW_OF_OPENBSD, ANY_IP},
    {DLT_IPV4, IPV4},
    {DLT_IPV6, IPV6},
    {DLT_NFLOG, NFLOG},
    {DLT_PPP, PPP},
    {DLT_PPP_SERIAL, PPP},
    {DLT_PPP_ETHER, PPPOE},
    {OTHERWISE, UNKNOWN_LINK},
};

static const struct route ether_types[] = {
    {ETH_P_IP, IPV4},       {ETH_P_IPV6, IPV6},    {ETH_P_8021Q, VLAN},   {ETH_P_8021AD, VLAN},
    {ETH_P_QINQ1, VLAN},    {ETH_P_QINQ2, VLAN},   {ETH_P_MPLS_UC, MPLS}, {ETH_P_MPLS_MC, MPLS},
    {ETH_P_PPP_SES, PPPOE}, {ETH_P_TEB, ETHERNET}, {ETHER_TYPE_PPP, PPP}, {ETHER_TYPE_MACSEC, CLOSED_TUNNEL},
    {OTHERWISE, NOT_IP},
};

enum { PPP_IPV4 = 0x21, PPP_IPV6 = 0x57, PPP_MULTILINK = 0x3D, PPP_COMPRESSED = 0xFD, PPP_MPLS = 0x281 };

static const struct route ppp_protocols[] = {
    {PPP_IPV4, IPV4},
    {PPP_IPV6, IPV6},
    {PPP_MPLS, MPLS},
    {PPP_MULTILINK, CLOSED_TUNNEL},
    {PPP_COMPRESSED, CLOSED_TUNNEL},
    {OTHERWISE, NOT_IP},
};

enum layer layer_of_link_type(int link_type)
{
    return follow(link_types, link_type);
}

enum layer layer_of_ether_type(uint16_t type)
{
    return follow(ether_types, type);
}

/* For a header that is only of interest for its EtherType. */
static enum layer read_ether_type(struct frame *f, size_t bytes_before, size_t bytes_after)
{
    read_bytes(&f->bytes, bytes_before);
    uint16_t type = read_be16(&f->bytes);
    read_bytes(&f->bytes, bytes_after);
    return layer_of_ether_type(type);
}

enum layer read_ethernet(struct frame *f)
{
    return read_ether_type(f, 2 * ETH_ALEN, 0);
}

enum layer read_vlan(struct frame *f)
{
    return read_ether_type(f, 2, 0);
}

enum layer read_cooked_v1(struct frame *f)
{
    return read_ether_type(f, 14, 0);
}

enum layer read_cooked_v2(struct frame *f)
{
    return read_ether_type(f, 0, 18);
}

/* Its address family differs in value and byte order between systems; the IP version says the same. */
enum layer read_bsd_loopback(struct frame *f)
{
    read_be32(&f->bytes);
    return ANY_IP;
}

/* Attributes are in the byte order of the host that logged them. Their types are small, which tells it. */
enum layer read_nflog(struct frame *f)
{
    enum { ATTRIBUTE_HEADER_BYTES = 4, PAYLOAD = 9 };
    struct reader *r = &f->bytes;
    read_be32(r); /* family, version and group */
    bool big_endian = peek_be(f, 2, 1) == 0;
    while (r->rest.len || (f->missing_len && !r->failed)) {
        size_t len = big_endian ? read_be(r, 2) : read_le(r, 2);
        if ((big_endian ? read_be(r, 2) : read_le(r, 2)) == PAYLOAD)
            return ANY_IP;
        if (len < ATTRIBUTE_HEADER_BYTES)
            return MALFORMED;
        read_bytes(r, len - ATTRIBUTE_HEADER_BYTES + -len % 4);
    }
    return NOT_IP;
}

enum layer read_pppoe(struct frame *f)
{
    enum { VERSION_TYPE_AND_SESSION_DATA = 0x1100 };
    bool is_data = read_be16(&f->bytes) == VERSION_TYPE_AND_SESSION_DATA;
    read_be32(&f->bytes); /* session and length */
    return is_data ? PPP : NOT_IP;
}

/* RFC 1661 6.5 and 6.6: the address and control bytes may be left out, as may a protocol's leading zero. */
enum layer read_ppp(struct frame *f)
{
    slice_skip(&f->bytes.rest, S("\xff\x03"));
    return follow(ppp_protocols, (int)read_be(&f->bytes, peek_be(f, 0, 1) & 1 ? 1 : 2));
}

static bool has_ether_type_at(const struct frame *f, size_t offset)
{
    return layer_of_ether_type((uint16_t)peek_be(f, offset, 2)) != NOT_IP;
}

/* A MAC address can start as IP does, but is unlikely to go on to state the frame's length. */
static bool has_length_of_ip(const struct frame *f, uint32_t version)
{
    enum { IPV6_HEADER_BYTES = 40, FRAME_CHECK_BYTES = 4 };
    size_t stated = version == 4 ? peek_be(f, 2, 2) : peek_be(f, 4, 2) + IPV6_HEADER_BYTES;
    size_t wire_len = f->bytes.rest.len + f->missing_len;
    return stated <= wire_len && wire_len - stated <= FRAME_CHECK_BYTES;
}

/* Labels do not say what they carry: IP, or an Ethernet pseudowire with or without a control word (RFC 4448).
 */
enum layer read_mpls(struct frame *f)
{
    enum { BOTTOM_OF_STACK = 0x100, CONTROL_WORD_BYTES = 4, ETHER_TYPE_AT = 2 * ETH_ALEN };
    if (!(read_be32(&f->bytes) & BOTTOM_OF_STACK))
        return MPLS;
    uint32_t version = peek_be(f, 0, 1) >> 4;
    if ((version == 4 || version == 6) &&
        (has_length_of_ip(f, version) || !has_ether_type_at(f, ETHER_TYPE_AT)))
        return ANY_IP;
    if (version == 0 && has_ether_type_at(f, CONTROL_WORD_BYTES + ETHER_TYPE_AT))
        read_bytes(&f->bytes, CONTROL_WORD_BYTES);
    return ETHERNET;
}
