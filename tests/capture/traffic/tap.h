/* Makes the segments of a conversation, and keeps a transcript of what capture makes of them. */
#pragma once

#include "capture/tcp/tcp.h"
#include "capture/tls/tls.h"
#include "tests/support/support.h"

typedef LIST(struct segment) segment_list;

/* The segments of one connection, a millisecond apart. */
struct talk {
    struct endpoint ends[2];
    uint32_t next_seq[2];
    int64_t now_ns;
    segment_list segments;
};

/* Starts with a handshake: SYN, then SYN-ACK. The server's port is 8080. */
struct talk talk_open(uint16_t client_port, uint32_t first_seq);
struct segment *talk_send(struct talk *talk, enum side from, uint8_t flags, struct slice bytes);
/* Sends `script`: "|" parts its segments, each "c" or "s" and then its bytes. Capitals are never captured. */
void talk_say(struct talk *talk, const char *script);
void talk_close(struct talk *talk);

struct tap {
    struct tally tally;
    struct stream_output output;
    struct tcp *tcp;
    struct buffer transcript; /* "/target [body] 200 [body]; loss; tls; " */
    struct slice last_event;
    struct exchange *last;
    size_t open_exchanges;
    int64_t loss_from_ns, loss_until_ns;
};

/* Lasts until tap_finish(); its tally, transcript and last exchange outlast that. */
struct tap *tap_new(void);
struct tap *tap_limited(struct tcp_limits limits);
/* Takes the segments made so far. */
void tap_take(struct tap *tap, struct talk *talk);
struct slice tap_transcript(const struct tap *tap);
struct slice tap_finish(struct tap *tap);

#define assert_tally(tap, name, expected) assert_int_equal(tally_of(&(tap)->tally, name), expected)

#define GET(target) "GET " target " HTTP/1.1\r\n\r\n"
#define REPLY(letter) "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n" letter
