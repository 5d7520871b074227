/* IP in both versions, and the TCP header. */
#include "capture/packet/fragments.h"
#include "capture/packet/frame.h"

#include <netinet/in.h>

enum { IPV4_HEADER_BYTES = 20, TCP_HEADER_BYTES = 20 };

static const struct route ip_protocols[] = {
    {IPPROTO_TCP, TCP},
    {IPPROTO_UDP, UDP},
    {IPPROTO_HOPOPTS, IPV6_OPTIONS},
    {IPPROTO_ROUTING, IPV6_OPTIONS},
    {IPPROTO_DSTOPTS, IPV6_OPTIONS},
    {IPPROTO_FRAGMENT, IPV6_FRAGMENT},
    {IPPROTO_AH, IP_AUTHENTICATION},
    {IPPROTO_GRE, GRE},
    {IPPROTO_IPIP, IPV4},
    {IPPROTO_IPV6, IPV6},
    {IPPROTO_MPLS, MPLS},
    {IPPROTO_ESP, CLOSED_TUNNEL},
    {OTHERWISE, NOT_TCP},
};

enum layer read_any_ip(struct frame *f)
{
    uint32_t version = peek_be(f, 0, 1) >> 4;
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

/* Goes on with the whole datagram if this fragment completes it. The caller sets the id, protocol and place.
 */
static enum layer reassemble(struct frame *f, struct fragment fragment)
{
    enum layer next = follow(ip_protocols, fragment.key.protocol);
    /* RFC 6946: with no offset and no more to come, the fragment is the whole packet. */
    if ((!fragment.offset && !fragment.more) || next >= FOUND || f->bytes.failed)
        return next;
    if (f->missing_len)
        return CUT_SHORT;
    memcpy(fragment.key.from, f->segment->from.address, sizeof(fragment.key.from));
    memcpy(fragment.key.to, f->segment->to.address, sizeof(fragment.key.to));
    fragment.key.depth = f->ip_headers;
    fragment.bytes = f->bytes.rest;
    enum fragment_result result = fragments_add(f->fragments, &fragment, &f->bytes.rest);
    return result == FRAGMENT_COMPLETES ? next : result == FRAGMENT_TAKEN ? FRAGMENT : MALFORMED;
}

/* In both versions of IP, a length of 0 marks an offloaded packet too large to state its own. */
enum layer read_ipv4(struct frame *f)
{
    enum { MORE_FRAGMENTS = 0x2000, OFFSET_UNITS = 0x1FFF };
    struct reader *r = &f->bytes;
    uint8_t version_and_words = read_u8(r);
    read_u8(r); /* type of service */
    size_t total_len = read_be16(r), header_len = (size_t)(version_and_words & 0xF) * 4;
    uint16_t id = read_be16(r), place = read_be16(r);
    f->segment->hops_left = read_u8(r);
    f->ip_headers++;
    uint8_t protocol = read_u8(r);
    read_be16(r); /* checksum */
    read_address(r, sizeof(struct in_addr), &f->segment->from);
    read_address(r, sizeof(struct in_addr), &f->segment->to);
    if (version_and_words >> 4 != 4 || header_len < IPV4_HEADER_BYTES ||
        (total_len && total_len < header_len))
        return MALFORMED;
    read_bytes(r, header_len - IPV4_HEADER_BYTES);
    if (total_len && !r->failed)
        limit_to(f, total_len - header_len);
    if (!(place & (MORE_FRAGMENTS | OFFSET_UNITS)))
        return follow(ip_protocols, protocol);
    return reassemble(f, (struct fragment){.key = {.id = id, .protocol = protocol},
                                           .offset = (size_t)(place & OFFSET_UNITS) * 8,
                                           .more = place & MORE_FRAGMENTS});
}

enum layer read_ipv6(struct frame *f)
{
    struct reader *r = &f->bytes;
    uint32_t version = read_be32(r) >> 28;
    size_t payload_len = read_be16(r);
    enum layer next = follow(ip_protocols, read_u8(r));
    f->segment->hops_left = read_u8(r);
    f->ip_headers++;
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

enum layer read_ipv6_options(struct frame *f)
{
    return read_extension(f, 8);
}

enum layer read_ip_authentication(struct frame *f)
{
    return read_extension(f, 4);
}

enum layer read_ipv6_fragment(struct frame *f)
{
    enum { MORE_FRAGMENTS = 0x1, OFFSET = 0xFFF8 };
    uint8_t protocol = read_u8(&f->bytes);
    read_u8(&f->bytes); /* reserved */
    uint16_t place = read_be16(&f->bytes);
    uint32_t id = read_be32(&f->bytes);
    return reassemble(f, (struct fragment){.key = {.id = id, .protocol = protocol},
                                           .offset = place & OFFSET,
                                           .more = place & MORE_FRAGMENTS});
}

enum layer read_tcp(struct frame *f)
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
