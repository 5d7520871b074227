/* A captured frame, and the TCP segment inside it. */
#pragma once

#include "capture/exchange.h"
#include "capture/tally.h"

struct packet {
    int link_type;       /* libpcap's DLT_ number */
    struct slice bytes;  /* as captured */
    size_t original_len; /* on the wire: more than `bytes.len` if the capture cut it short */
    int64_t time_ns;
};

enum { SEGMENT_FIN = 0x01, SEGMENT_SYN = 0x02, SEGMENT_RST = 0x04, SEGMENT_ACK = 0x10 };

struct segment {
    struct endpoint from, to;
    uint32_t seq, ack;
    uint8_t flags, hops_left;
    struct slice payload; /* valid while the packet is, and until the next packet or tick */
    size_t missing_len;   /* payload that followed on the wire and was not captured */
    int64_t time_ns;
};

/* IP fragments that wait for the rest of their datagram. Those given up are counted in `tally`. */
struct fragments;

struct fragments *fragments_new(struct tally *tally);
/* Past it, the oldest are given up. */
void fragments_limit(struct fragments *all, size_t bytes);
size_t fragments_held_bytes(const struct fragments *all);
void fragments_tick(struct fragments *all, int64_t now_ns);
void fragments_finish(struct fragments *all);
void fragments_free(struct fragments *all);

/* For QUIC, only the segment's endpoints and time are set. */
enum packet_content { PACKET_TCP, PACKET_QUIC, PACKET_OTHER };

bool packet_link_is_read(int link_type);
/*
 * Gives raw IP for a link whose header depends on the host that wrote it, and that BPF therefore cannot read.
 * Any other packet stays as it is.
 */
struct packet packet_without_host_header(struct packet packet);
/*
 * Finds the TCP segment in a packet, or counts why there is none. Checksums are not checked, since with
 * offloading an outgoing packet is captured before it has one.
 */
MUST_CHECK enum packet_content packet_decode(const struct packet *packet, struct fragments *fragments,
                                             struct segment *segment, struct tally *tally);
