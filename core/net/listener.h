/* A listening TCP socket, whose connections are handed over on a loop. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

#include <uv.h>

struct listener;

/* Takes `fd`. */
typedef void connection_taker(void *user, const struct listener *listener, int fd);

struct listener {
    const char *host, *address; /* "::1" and "[::1]:9000" */
    uint16_t port;              /* the one that was chosen, if 0 was asked for */
    bool is_loopback;
    uint64_t pauses; /* for lack of descriptors or memory */

    connection_taker *on_connection;
    void *user;
    int fd;
    uv_poll_t arrivals;
    uv_timer_t pause;
};

/* `address` is HOST:PORT, or a bare port on loopback. It binds, and takes no connection yet. */
struct listener *listener_open(struct arena *arena, const char *address, struct error *err);
void listener_start(struct listener *listener, uv_loop_t *loop, connection_taker *on_connection, void *user);
/* Takes NULL. If it was started, the loop must run once more. */
void listener_close(struct listener *listener);
