/* A connection on a libuv loop, as bytes in and bytes out, with or without TLS. Private to core/net/. */
#pragma once

#include "core/base/buffer.h"

#include <openssl/ssl.h>
#include <uv.h>

struct link_events {
    void (*on_bytes)(void *user, struct slice bytes);
    /* The peer has no more to send. The link can still be written to. */
    void (*on_end)(void *user, bool orderly);
    /* The last event, always from the loop and never from inside another call: free the user's state here. */
    void (*on_closed)(void *user);
    /* Optional. The TLS handshake is through, and bytes can be written. */
    void (*on_secured)(void *user);
};

struct link;

/* Takes `fd`, a connected non-blocking socket. */
struct link *link_open(uv_loop_t *loop, int fd, const struct link_events *events, void *user);
/* Takes `ssl`. From here on events and writes are of plain text. `first` are bytes of TLS that were already
 * read. */
void link_start_tls(struct link *link, SSL *ssl, struct slice first);
/* NULL without TLS. */
SSL *link_tls(const struct link *link);
/* Whether the handshake ended in an error or an alert, as opposed to being abandoned. */
bool link_tls_failed(const struct link *link);

/* These three take NULL, for a link that has closed. */
bool link_is_open(struct link *link);
/* Reading pauses while much is waiting to be written, so a peer that does not read cannot fill memory. */
void link_write(struct link *link, struct slice bytes);
/* Closes once all has been written. */
void link_finish(struct link *link);
/* Closes now. Only on_closed() follows either, and each may be called again. */
void link_close(struct link *link);
/* The same, with a reset in place of an orderly end. */
void link_reset(struct link *link);
