/*
 * Decides who gets a packet. Nothing can leave a namespace that has only loopback, so these rules are what
 * makes an attempt visible, not what stops it. In nft's words, at the prerouting hook:
 *
 *     meta mark OWN_MARK accept
 *     meta l4proto tcp tcp flags & (syn | ack) != syn accept
 *     udp dport 53 accept
 *     ip daddr { 127.0.0.0/8, OWN_ADDRESS } socket transparent 0 accept
 *     ip6 daddr ::1 socket transparent 0 accept
 *     meta l4proto { tcp, udp } tproxy to :DOOR_PORT accept
 *
 * A redirect would not do: it is decided on output, where nothing tells whether the port has a listener.
 * tproxy also leaves the packet as it is, so the destination needs no connection tracking to recover.
 */
#include "replay/sandbox/dns.h"
#include "replay/sandbox/inside.h"

#include <assert.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#include <libmnl/libmnl.h>
#include <libnftnl/chain.h>
#include <libnftnl/expr.h>
#include <libnftnl/rule.h>
#include <libnftnl/table.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>

#define TABLE "understudy"
#define CHAIN "doors"

/* Requests that the kernel applies all at once, or not at all. */
struct batch {
    _Alignas(struct nlmsghdr) char bytes[8192];
    size_t len, acks;
};

static void *must(void *allocated)
{
    if (!allocated)
        abort();
    return allocated;
}

static struct nlmsghdr *batch_begin_request(struct batch *b, uint16_t type, uint16_t flags)
{
    assert(b->len < sizeof(b->bytes) - 1024);
    return nftnl_nlmsg_build_hdr(b->bytes + b->len, type, NFPROTO_INET, NLM_F_CREATE | NLM_F_ACK | flags,
                                 (uint32_t)++b->acks);
}

static void add_table(struct batch *b)
{
    struct nftnl_table *table = must(nftnl_table_alloc());
    nftnl_table_set_str(table, NFTNL_TABLE_NAME, TABLE);
    struct nlmsghdr *request = batch_begin_request(b, NFT_MSG_NEWTABLE, 0);
    nftnl_table_nlmsg_build_payload(request, table);
    b->len += request->nlmsg_len;
    nftnl_table_free(table);
}

static void add_chain(struct batch *b)
{
    struct nftnl_chain *chain = must(nftnl_chain_alloc());
    nftnl_chain_set_str(chain, NFTNL_CHAIN_TABLE, TABLE);
    nftnl_chain_set_str(chain, NFTNL_CHAIN_NAME, CHAIN);
    nftnl_chain_set_str(chain, NFTNL_CHAIN_TYPE, "filter");
    nftnl_chain_set_u32(chain, NFTNL_CHAIN_HOOKNUM, NF_INET_PRE_ROUTING);
    nftnl_chain_set_s32(chain, NFTNL_CHAIN_PRIO, 0);
    struct nlmsghdr *request = batch_begin_request(b, NFT_MSG_NEWCHAIN, 0);
    nftnl_chain_nlmsg_build_payload(request, chain);
    b->len += request->nlmsg_len;
    nftnl_chain_free(chain);
}

static struct nftnl_rule *rule_new(void)
{
    struct nftnl_rule *rule = must(nftnl_rule_alloc());
    nftnl_rule_set_str(rule, NFTNL_RULE_TABLE, TABLE);
    nftnl_rule_set_str(rule, NFTNL_RULE_CHAIN, CHAIN);
    return rule;
}

static struct nftnl_expr *add_step(struct nftnl_rule *rule, const char *kind)
{
    struct nftnl_expr *step = must(nftnl_expr_alloc(kind));
    nftnl_rule_add_expr(rule, step);
    return step;
}

/* Ends the rule, and frees it. */
static void then_accept(struct batch *b, struct nftnl_rule *rule)
{
    struct nftnl_expr *verdict = add_step(rule, "immediate");
    nftnl_expr_set_u32(verdict, NFTNL_EXPR_IMM_DREG, NFT_REG_VERDICT);
    nftnl_expr_set_u32(verdict, NFTNL_EXPR_IMM_VERDICT, NF_ACCEPT);
    struct nlmsghdr *request = batch_begin_request(b, NFT_MSG_NEWRULE, NLM_F_APPEND);
    nftnl_rule_nlmsg_build_payload(request, rule);
    b->len += request->nlmsg_len;
    nftnl_rule_free(rule);
}

static void compare(struct nftnl_rule *rule, enum nft_cmp_ops how, const void *value, uint32_t size)
{
    struct nftnl_expr *step = add_step(rule, "cmp");
    nftnl_expr_set_u32(step, NFTNL_EXPR_CMP_SREG, NFT_REG_1);
    nftnl_expr_set_u32(step, NFTNL_EXPR_CMP_OP, how);
    nftnl_expr_set(step, NFTNL_EXPR_CMP_DATA, value, size);
}

static void match_meta(struct nftnl_rule *rule, enum nft_meta_keys key, const void *value, uint32_t size)
{
    struct nftnl_expr *step = add_step(rule, "meta");
    nftnl_expr_set_u32(step, NFTNL_EXPR_META_KEY, key);
    nftnl_expr_set_u32(step, NFTNL_EXPR_META_DREG, NFT_REG_1);
    compare(rule, NFT_CMP_EQ, value, size);
}

static struct nftnl_rule *rule_for(enum nft_meta_keys key, uint8_t protocol)
{
    struct nftnl_rule *rule = rule_new();
    match_meta(rule, key, &protocol, 1);
    return rule;
}

static void load(struct nftnl_rule *rule, enum nft_payload_bases header, uint32_t offset, uint32_t size)
{
    struct nftnl_expr *step = add_step(rule, "payload");
    nftnl_expr_set_u32(step, NFTNL_EXPR_PAYLOAD_BASE, header);
    nftnl_expr_set_u32(step, NFTNL_EXPR_PAYLOAD_OFFSET, offset);
    nftnl_expr_set_u32(step, NFTNL_EXPR_PAYLOAD_LEN, size);
    nftnl_expr_set_u32(step, NFTNL_EXPR_PAYLOAD_DREG, NFT_REG_1);
}

static void accept_own_packets(struct batch *b)
{
    struct nftnl_rule *rule = rule_new();
    match_meta(rule, NFT_META_MARK, &(uint32_t){OWN_MARK}, sizeof(uint32_t));
    then_accept(b, rule);
}

/* Only a connection's first packet needs steering: the rest find its socket by their addresses. */
static void accept_open_connections(struct batch *b)
{
    struct nftnl_rule *rule = rule_for(NFT_META_L4PROTO, IPPROTO_TCP);
    load(rule, NFT_PAYLOAD_TRANSPORT_HEADER, offsetof(struct tcphdr, th_flags), 1);
    struct nftnl_expr *mask = add_step(rule, "bitwise");
    nftnl_expr_set_u32(mask, NFTNL_EXPR_BITWISE_SREG, NFT_REG_1);
    nftnl_expr_set_u32(mask, NFTNL_EXPR_BITWISE_DREG, NFT_REG_1);
    nftnl_expr_set_u32(mask, NFTNL_EXPR_BITWISE_LEN, 1);
    nftnl_expr_set_u8(mask, NFTNL_EXPR_BITWISE_MASK, TH_SYN | TH_ACK);
    nftnl_expr_set_u8(mask, NFTNL_EXPR_BITWISE_XOR, 0);
    compare(rule, NFT_CMP_NEQ, &(uint8_t){TH_SYN}, 1);
    then_accept(b, rule);
}

static void accept_dns(struct batch *b)
{
    struct nftnl_rule *rule = rule_for(NFT_META_L4PROTO, IPPROTO_UDP);
    load(rule, NFT_PAYLOAD_TRANSPORT_HEADER, offsetof(struct udphdr, uh_dport), sizeof(uint16_t));
    compare(rule, NFT_CMP_EQ, &(uint16_t){htons(53)}, sizeof(uint16_t));
    then_accept(b, rule);
}

/* For the sandbox's own addresses only: an agent on 0.0.0.0:80 must not get its own calls to shop.test:80. */
static void accept_listeners(struct batch *b, uint8_t family, const void *prefix, uint32_t size)
{
    struct nftnl_rule *rule = rule_for(NFT_META_NFPROTO, family);
    load(rule, NFT_PAYLOAD_NETWORK_HEADER,
         family == NFPROTO_IPV4 ? offsetof(struct iphdr, daddr) : offsetof(struct ip6_hdr, ip6_dst), size);
    compare(rule, NFT_CMP_EQ, prefix, size);
    struct nftnl_expr *lookup = add_step(rule, "socket");
    nftnl_expr_set_u32(lookup, NFTNL_EXPR_SOCKET_KEY, NFT_SOCKET_TRANSPARENT);
    nftnl_expr_set_u32(lookup, NFTNL_EXPR_SOCKET_DREG, NFT_REG_1);
    compare(rule, NFT_CMP_EQ, &(uint8_t){0}, 1);
    then_accept(b, rule);
}

static void lead_to_door(struct batch *b, uint8_t protocol)
{
    struct nftnl_rule *rule = rule_for(NFT_META_L4PROTO, protocol);
    struct nftnl_expr *port = add_step(rule, "immediate");
    nftnl_expr_set_u32(port, NFTNL_EXPR_IMM_DREG, NFT_REG_1);
    nftnl_expr_set_u16(port, NFTNL_EXPR_IMM_DATA, htons(DOOR_PORT));
    struct nftnl_expr *proxy = add_step(rule, "tproxy");
    nftnl_expr_set_u32(proxy, NFTNL_EXPR_TPROXY_FAMILY, NFPROTO_UNSPEC);
    nftnl_expr_set_u32(proxy, NFTNL_EXPR_TPROXY_REG_PORT, NFT_REG_1);
    then_accept(b, rule);
}

bool firewall_build(bool with_ipv6, struct error *err)
{
    struct batch b = {0};
    b.len += nftnl_batch_begin(b.bytes, 0)->nlmsg_len;
    add_table(&b);
    add_chain(&b);
    accept_own_packets(&b);
    accept_open_connections(&b);
    accept_dns(&b);
    accept_listeners(&b, NFPROTO_IPV4, &(uint8_t){IN_LOOPBACKNET}, 1);
    accept_listeners(&b, NFPROTO_IPV4, &(uint32_t){htonl(OWN_ADDRESS)}, sizeof(uint32_t));
    if (with_ipv6)
        accept_listeners(&b, NFPROTO_IPV6, &in6addr_loopback, sizeof(in6addr_loopback));
    lead_to_door(&b, IPPROTO_TCP);
    lead_to_door(&b, IPPROTO_UDP);
    b.len += nftnl_batch_end(b.bytes + b.len, 0)->nlmsg_len;

    if (netlink_request(NETLINK_NETFILTER, b.bytes, b.len, b.acks))
        return true;
    int code = errno;
    error_set_errno(err, "cannot install the nftables rules");
    return blame_machine(err, code,
                         "load the kernel's modules: sudo modprobe -a nf_tables nft_socket nft_tproxy");
}
