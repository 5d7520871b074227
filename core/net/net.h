/* HTTP on libuv, over sockets that the caller has already connected. Each object belongs to its loop's
 * thread. */
#pragma once

#include "core/wire/message.h"

#include <uv.h>

struct server_events {
    /*
     * A request is whole. It lives in `arena`: keep it with arena_absorb(), or it is freed after the answer
     * is written. Returns the answer, which may be put in `arena` too, or NULL to drop the connection.
     */
    const struct message *(*on_request)(void *user, struct message *request, struct arena *arena);
    /* A connection meant for `address` was closed because it was not HTTP. `what` reads "TLS". */
    void (*on_refused)(void *user, struct slice address, const char *what);
};

struct server;

struct server *server_new(uv_loop_t *loop, const struct server_events *events, void *user);
/* Takes `fd`. The client meant to reach `host` and `port`. */
void server_accept(struct server *server, int fd, const char *host, uint16_t port);
/* Refuses each connection whose client seems to wait for a greeting, as those of mail and databases do. */
void server_refuse_silent(struct server *server);
/* Drops every connection. No event follows; the loop must run once more. */
void server_free(struct server *server);

/* One request and its response. */
struct fetch;

/* Takes `fd`, and is done with `request` on return. */
struct fetch *fetch_start(uv_loop_t *loop, int fd, const struct message *request);
bool fetch_is_done(const struct fetch *fetch);
/* When bytes last arrived, on the monotonic clock; 0 if none have. */
int64_t fetch_heard_ns(const struct fetch *fetch);
/* Ends the fetch, done or not, and moves as much of a response as came into `arena`. NULL if none did. */
struct message *fetch_finish(struct fetch *fetch, struct arena *arena);
