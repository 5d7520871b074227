/* What became of every packet on its way to an exchange. A row with a fix is a loss. */
#pragma once

#include "core/base/counter.h"

#define FIX_CAPTURE_LOSS "look for kernel drops, and capture whole packets in both directions"

// clang-format off
#define TALLIES(X) \
    X(packets, "packets were read", NULL) \
    X(packets_not_ip, "packets were not IP", NULL) \
    X(packets_not_tcp, "IP packets were neither TCP nor UDP", NULL) \
    X(packets_udp, "packets were UDP, other than QUIC and tunnels", NULL) \
    X(packets_quic, "packets were QUIC (HTTP/3), which is not read", \
      "turn HTTP/3 off in the client, so that it uses TCP") \
    X(packets_unknown_link, "packets had a link type that is not read", \
      "capture on an Ethernet or loopback interface, or on \"any\"") \
    X(packets_tunnelled, "packets were inside an encrypted, unknown or too deep tunnel", \
      "capture where the tunnel has ended") \
    X(packets_fragmented, "packets were IP fragments, other than the one that made a datagram whole", NULL) \
    X(fragments_incomplete, "fragmented datagrams never became whole", \
      "raise the MTU on the mirror's path, and do not filter by port") \
    X(packets_cut_short, "packets were captured without all of their headers", \
      "capture whole packets: tcpdump -s 0") \
    X(packets_malformed, "packets had impossible headers", "check the tool that made the capture") \
    X(connections, "TCP connections were seen", NULL) \
    X(connections_midway, "connections were open before the capture saw them", NULL) \
    X(connections_own, "connections were understudy's own, such as scrapes and notices, and were not read", NULL) \
    X(connections_translated, "connections were another one seen again after NAT, and were read once", NULL) \
    X(connections_idle, "connections were forgotten after a long silence", NULL) \
    X(connections_shed, "connections were given up to bound memory", "raise --max-memory, or capture less traffic on this host") \
    X(connections_http, "connections carried HTTP/1", NULL) \
    X(connections_http2, "connections carried HTTP/2", NULL) \
    X(connections_tls, "connections carried TLS", NULL) \
    X(tls_no_key, "TLS connections had no secret in a key log", \
      "have the agent log its TLS keys and give --keylog the file, or capture a plain leg; see docs/tls.md") \
    X(tls_handshake_missed, "TLS connections were joined midway, or lost part of their handshake", \
      "start the capture before the agent connects, and look for kernel drops") \
    X(tls_unsupported, "TLS connections used a version or cipher that is not read", \
      "use TLS 1.2 or 1.3 with AES-GCM, ChaCha20-Poly1305 or AES-CBC") \
    X(tls_bad_record, "TLS connections had records that the logged secret does not open", \
      "check that the key log is the agent's own and unedited, and that the capture is undamaged") \
    X(tls_skipped, "bytes were in TLS records that were not captured whole", FIX_CAPTURE_LOSS) \
    X(tls_secrets_forgotten, "logged TLS sessions were forgotten, unused, to bound memory", NULL) \
    X(tunnels, "CONNECT tunnels were opened through a proxy", NULL) \
    X(connections_other, "connections carried neither HTTP nor TLS", NULL) \
    X(tcp_bytes, "bytes of TCP data were captured", NULL) \
    X(tcp_repeated, "bytes came again, or after they had been given up", NULL) \
    X(tcp_after_reset, "bytes were sent on a connection that had been reset", NULL) \
    X(tcp_before_start, "bytes belonged before the point where their connection was joined", \
      "start the capture before the traffic") \
    X(tcp_gap, "bytes never reached the capture", FIX_CAPTURE_LOSS) \
    X(tcp_jumps, "connections jumped too far in sequence to be followed", FIX_CAPTURE_LOSS) \
    X(unreadable_bytes, "bytes were in a protocol that is not read", NULL) \
    X(http_skipped, "bytes on HTTP connections were part of no readable message", FIX_CAPTURE_LOSS) \
    X(http2_midway, "HTTP/2 connections were joined too late to be read", \
      "start the capture before the agent, or have it connect again") \
    X(http2_unread, "bytes of HTTP/2 came after a gap or a late start, and could not be read", \
      "start the capture before the agent, and look for kernel drops") \
    X(http2_heads_lost, "HTTP/2 heads or trailers could not be decoded", FIX_CAPTURE_LOSS) \
    X(http2_heads_malformed, "HTTP/2 heads or trailers were malformed, or over 256 KiB", "check their sender") \
    X(http2_streams_shed, "HTTP/2 streams were given up because 4,096 newer ones were open", FIX_CAPTURE_LOSS) \
    X(http2_tunnels, "tunnels inside HTTP/2 were kept without their content", \
      "have the client open WebSockets and proxy tunnels over HTTP/1.1") \
    X(http2_resets, "HTTP/2 streams were reset or turned away", NULL) \
    X(http2_pushes, "HTTP/2 streams were pushed by a server, and not kept", NULL) \
    X(http2_stray_bytes, "bytes of HTTP/2 data were on streams that were pushed, reset or lost", NULL) \
    X(websockets, "WebSockets were opened", NULL) \
    X(websockets_midway, "WebSockets were joined too late to be read", \
      "start the capture before the agent, or have it connect again") \
    X(exchanges, "exchanges were read", NULL) \
    X(requests_unanswered, "requests had no response when their connection or the capture ended", NULL) \
    X(requests_unpaired, "requests lost their response, or it could not be told from another's", \
      FIX_CAPTURE_LOSS) \
    X(responses_unpaired, "responses had no request that was surely theirs", \
      "start the capture before the traffic, and look for kernel drops") \
    X(messages_unfinished, "messages were cut off, or still open at the end", NULL) \
    X(bodies_with_gap, "bodies were omitted for a gap", FIX_CAPTURE_LOSS) \
    X(bodies_too_large, "bodies were omitted for being over 64 MiB, or too large to decode within --max-memory", "keep bulk transfers out of the capture") \
    X(bodies_undecodable, "bodies were omitted for an unknown or broken coding", \
      "have the sender use gzip, deflate, br or zstd")
// clang-format on

#define TALLY_ID(name, meaning, fix) TALLY_##name,
enum { TALLIES(TALLY_ID) TALLY_COUNT };

struct tally {
    struct counter items[TALLY_COUNT];
};

#define tally_of(tally, name) ((tally)->items[TALLY_##name].value)

void tally_init(struct tally *tally);
