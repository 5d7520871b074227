/* A listening TCP socket, whose connections are handed over on a loop. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

#include <uv.h>

struct listener {
    const char *host, *address; /* "::1" and "[::1]:9000" */
    uint16_t port;              /* the one that was chosen, if 0 was asked for */
    bool is_loopback;
    void (*on_connection)(void *user, const struct listener *listener, int fd); /* takes `fd` */
    void *user;

    int fd;
    uv_poll_t arrivals;
    uv_timer_t pause;
};

/* `address` is HOST:PORT, or a bare port on loopback. It binds, and takes no connection yet. */
struct listener *listener_open(struct arena *arena, const char *address, struct error *err);
/* Set `on_connection` first. */
void listener_start(struct listener *listener, uv_loop_t *loop);
/* Takes NULL. If it was started, the loop must run once more. */
void listener_close(struct listener *listener);
