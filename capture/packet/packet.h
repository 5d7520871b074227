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
    uint8_t flags;
    struct slice payload; /* borrowed from the packet */
    size_t missing_len;   /* payload that followed on the wire and was not captured */
    int64_t time_ns;
};

bool packet_link_is_read(int link_type);
/*
 * Finds the TCP segment in a packet, or counts why there is none. Checksums are not checked, since with
 * offloading an outgoing packet is captured before it has one.
 */
MUST_CHECK bool packet_decode(const struct packet *packet, struct segment *segment, struct tally *tally);
