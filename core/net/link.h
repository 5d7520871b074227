/* A connection on a libuv loop, as bytes in and bytes out. Private to core/net/. */
#pragma once

#include "core/base/buffer.h"

#include <uv.h>

struct link_events {
    void (*on_bytes)(void *user, struct slice bytes);
    /* The peer has no more to send. The link can still be written to. */
    void (*on_end)(void *user, bool orderly);
    /* The last event, always from the loop and never from inside another call: free the user's state here. */
    void (*on_closed)(void *user);
};

struct link;

/* Takes `fd`, a connected non-blocking socket. */
struct link *link_open(uv_loop_t *loop, int fd, const struct link_events *events, void *user);
/* Reading pauses while much is waiting to be written, so a peer that does not read cannot fill memory. */
void link_write(struct link *link, struct slice bytes);
/* Closes once all has been written. */
void link_finish(struct link *link);
/* Closes now. Only on_closed() follows either, and each may be called again. */
void link_close(struct link *link);
