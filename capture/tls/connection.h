/* One TLS connection. stream.c cuts its bytes into records, and records.c reads them. */
#pragma once

#include "capture/tls/channel.h"
#include "capture/tls/handshake.h"

struct direction {
    struct channel channel;
    struct handshake_reader handshake;
    bool handshake_adrift; /* part of a message was lost, and the keys have not changed since */

    struct buffer partial; /* the start of a record */
    size_t skipping;       /* what is left of a record that has a gap */
    bool hunting;          /* a gap hid where the next record begins */
    unsigned failures;     /* records in a row that were not authentic */
    bool abandoned, ended;

    uint64_t unread;      /* bytes lost or passed over, of which the inner stream has not been told */
    uint64_t told_missed; /* since the last record that was opened, it has been told of this many records */
    int64_t unread_ns;
};

enum early_data { EARLY_NONE, EARLY_OFFERED, EARLY_REFUSED };

struct tls_connection {
    struct stream stream;
    struct stream_context context; /* its server name is `server_name`, once there is one */
    struct tls *tls;
    struct direction directions[2];
    bool swapped; /* the stream below has the sides the wrong way round */
    struct buffer server_name;

    struct session session; /* as the latest hellos have it */
    bool greeted, agreed;   /* there was a ClientHello, and a ServerHello for it */
    bool counted;           /* as undecrypted */

    enum early_data early;
    struct buffer early_records; /* held until the server says whether it takes them */
    int64_t early_ns;

    struct stream *inner;
    int64_t inner_wake_ns;
};

/* False if the record could not be read. */
bool take_record(struct tls_connection *c, enum side from, struct slice record, int64_t now_ns);
/* Notes that `len` bytes will never be read. */
void pass_over(struct direction *d, uint64_t len, int64_t now_ns);
/* Tells the inner stream of those bytes, as far as their size in plain text is known. */
void tell_unread(struct tls_connection *c, enum side from);
/* Counts the connection, once, and casts doubt on this moment. `reason` is a TALLY_tls_ row. */
void note_undecrypted(struct tls_connection *c, unsigned reason, size_t len, int64_t now_ns);
/* Reads nothing more from either side. */
void abandon(struct tls_connection *c, unsigned reason, size_t len, int64_t now_ns);
/* For when the server's word on early data will never be read. */
void give_up_early_data(struct tls_connection *c, unsigned reason);
size_t record_len(struct slice header);
