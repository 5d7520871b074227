/* Each layer takes its header off the frame and names the next, so a new link or tunnel is one more row. */
#pragma once

#include "capture/packet/packet.h"
#include "core/base/reader.h"

// clang-format off
#define LAYERS(X) \
    /* link.c */ \
    X(ETHERNET, ethernet) X(VLAN, vlan) X(COOKED_V1, cooked_v1) X(COOKED_V2, cooked_v2) \
    X(BSD_LOOPBACK, bsd_loopback) X(NFLOG, nflog) X(PPPOE, pppoe) X(PPP, ppp) X(MPLS, mpls) \
    /* ip.c */ \
    X(ANY_IP, any_ip) X(IPV4, ipv4) X(IPV6, ipv6) X(IPV6_OPTIONS, ipv6_options) \
    X(IPV6_FRAGMENT, ipv6_fragment) X(IP_AUTHENTICATION, ip_authentication) X(TCP, tcp) \
    /* tunnel.c */ \
    X(UDP, udp) X(VXLAN, vxlan) X(GENEVE, geneve) X(GRE, gre) X(ERSPAN, erspan)

#define LAYER_ID(id, name) id,
enum layer {
    LAYERS(LAYER_ID)
    /* Where decoding ends. */
    FOUND, QUIC, OTHER_UDP, UNKNOWN_LINK, NOT_IP, NOT_TCP, CLOSED_TUNNEL, FRAGMENT, CUT_SHORT, MALFORMED,
};
// clang-format on

struct frame {
    struct reader bytes;
    size_t missing_len; /* what followed `bytes` on the wire */
    struct segment *segment;
    struct fragments *fragments;
    uint8_t ip_headers; /* read so far */
};

#define LAYER_READER(id, name) enum layer read_##name(struct frame *f);
LAYERS(LAYER_READER)

/* A table ends with the number OTHERWISE. */
struct route {
    int number;
    enum layer layer;
};

enum { OTHERWISE = -1 };

static inline enum layer follow(const struct route *route, int number)
{
    while (route->number != number && route->number != OTHERWISE)
        route++;
    return route->layer;
}

enum layer layer_of_link_type(int link_type);
enum layer layer_of_ether_type(uint16_t type);

/* A number `offset` bytes ahead, or 0 if the frame ends before it. */
static inline uint32_t peek_be(const struct frame *f, size_t offset, size_t width)
{
    struct reader ahead = reader_of(slice_from(f->bytes.rest, offset));
    return (uint32_t)read_be(&ahead, width);
}
