/* The keys of one direction of a connection, and its place in their sequence. */
#pragma once

#include "capture/tls/shared.h"

/* TLS 1.2 has only the first and the last. */
enum epoch { EPOCH_PLAIN, EPOCH_EARLY, EPOCH_HANDSHAKE, EPOCH_TRAFFIC };

/* Zero it, and set `tls` and `side`. */
struct channel {
    struct tls *tls;
    enum side side;
    struct session session;
    enum epoch epoch;
    struct record_key key; /* unset until a record needs it and the secret is known */
    struct z_stream_s *inflater;
    uint64_t seq;          /* follows the last record that was opened */
    uint64_t passed;       /* records that have surely gone by since */
    uint64_t maybe_passed; /* and how many more may have */
    bool impatient;        /* a secret did not come in time, so the next is not waited for */
};

void channel_start(struct channel *channel, const struct session *session, enum epoch epoch);
/* Moves on to the next key of TLS 1.3. */
void channel_advance(struct channel *channel);
void channel_clear(struct channel *channel);

enum opening { OPENED, NO_SECRET, NOT_AUTHENTIC };

struct opened {
    struct content content;
    uint64_t missed; /* how many records went unread before this one */
    bool rekeyed;    /* and a change of keys was among them */
};

/* Tries each number and key that the record may have, within a bound. Only success moves the channel on. */
enum opening channel_open(struct channel *channel, struct slice record, int64_t now_ns, uint8_t *room,
                          struct opened *opened);
/* Undoes the compression of old servers (RFC 3749), if any. After a missed record that is impossible. */
bool channel_inflate(struct channel *channel, struct opened *opened, struct buffer *room);
