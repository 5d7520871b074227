/*
 * HTTP/1.1, HTTP/2, gRPC and WebSocket on libuv, in the clear or over TLS, on sockets that the caller has
 * already connected. Each object belongs to its loop's thread.
 */
#pragma once

#include "core/base/error.h"
#include "core/wire/message.h"
#include "core/wire/mishap.h"

#include <uv.h>

/* Issues a certificate for any name. Its key exists only in this process's memory. */
struct authority;

MUST_CHECK struct authority *authority_new(struct error *err);
/* In PEM. */
struct slice authority_certificate(const struct authority *authority);
/* Takes NULL. Free the servers that use it first, and let their loop run. */
void authority_free(struct authority *authority);

/* How a request is passed on to a real server. All of it must last until on_done(). */
struct relay_plan {
    const struct message *refusal; /* if set, this is the answer and nothing is sent */
    const char *host, *port;
    bool tls; /* with the certificate verified */
    const struct message *request;
    struct slice secret; /* blanked out wherever the answer holds it */
    /*
     * Optional. The answer is then held until it is whole, and what this makes of it is passed on instead,
     * and given to on_done(). That must last until server_cut_streams(). A part of an answer goes nowhere.
     */
    const struct message *(*screen)(void *user, const struct message *response);
    int64_t screen_timeout_ms; /* for all of such an answer */
    /* Borrows the response, which may be NULL. `problem` is what the server did wrong, if anything. */
    void (*on_done)(void *user, const struct message *response, const char *problem);
    void *user;
};

/* Connects to the plan's server, and blocks meanwhile. A socket, or -1 with `*problem` set. */
int relay_dial(const struct relay_plan *plan, const char **problem);

struct server_events {
    /*
     * A request is whole, cut off, or open: a WebSocket, or one that is_duplex() picked. It lives in
     * `arena`: keep it with arena_absorb(), or it is freed with the exchange. Returns the answer, or NULL to
     * drop the exchange. The answer is put in `arena` too, or lasts until server_cut_streams().
     */
    const struct message *(*on_request)(void *user, struct message *request, struct arena *arena);
    /* A connection meant for `address` was closed because it was not HTTP. `what` follows "it was". */
    void (*on_refused)(void *user, struct slice address, const char *what);
    /* Optional. Whether a gRPC request, of which only the head has come, is to be answered while it goes on.
     */
    bool (*is_duplex)(void *user, const struct message *request);
    /* Optional. An open request has grown. Whoever kept the request keeps `arena` too. */
    void (*on_more)(void *user, struct arena *arena);
    /* Optional, and asked before on_request(), which is left out if this fills the plan and returns true. */
    bool (*relays)(void *user, struct message *request, struct arena *arena, struct relay_plan *plan);
    /*
     * Optional, and asked after those. What befalls the answer, or NULL. It is read when the answer is ready,
     * and lasts until server_cut_streams().
     */
    const struct mishap *(*mishap)(void *user, const struct message *request);
    /* With server_limit_memory(). A connection is being closed to stay within it. */
    void (*on_shed)(void *user);
};

struct server;

struct server *server_new(uv_loop_t *loop, const struct server_events *events, void *user);
/* Without an authority, TLS is refused. Borrows it. */
void server_use_authority(struct server *server, struct authority *authority);
/* Past this much in connections and in requests that are arriving, the largest connection is closed. */
void server_limit_memory(struct server *server, size_t bytes);
/* Sends each part of a stream after its recorded delay, rather than at once. */
void server_keep_timing(struct server *server);
/* Takes `fd`. The client meant to reach `host` and `port`. On the ports of mail it is greeted in SMTP. */
void server_accept(struct server *server, int fd, const char *host, uint16_t port);
/* The same for SMTP on any port. Each message is a request: see core/wire/mail.h. */
void server_accept_smtp(struct server *server, int fd, const char *host, uint16_t port);
/* Ends every exchange that is still going on, with its last events. Idle connections stay. */
void server_cut_streams(struct server *server);
/* Until when, on the monotonic clock, a mishap last kept a client waiting: now, if one still does; else 0. */
int64_t server_held_until_ns(const struct server *server);
/* Refuses each connection whose client seems to wait for a greeting, as those of MySQL and FTP do. */
void server_refuse_silent(struct server *server);
/* Drops every connection. No event follows but a relay's on_done(); the loop must run once more. */
void server_free(struct server *server);

struct fetch_options {
    bool tls;
    bool http2; /* by prior knowledge, or offered if over TLS */
    /* How long the next part of a stream waits for parts of the peer's that were recorded before it. */
    int64_t patience_ns;
    const char *verified_name; /* that the certificate must bear; NULL accepts any certificate */
    /* Optional. Neither may finish the fetch. Pieces come only over HTTP/1. */
    void (*on_piece)(void *user, const struct message *head, struct slice bytes);
    void (*on_done)(void *user);
    void *user;
};

/* One request and its response. */
struct fetch;

/* Takes `fd`, and borrows `request` until fetch_finish(). */
struct fetch *fetch_start(uv_loop_t *loop, int fd, const struct message *request,
                          struct fetch_options options);
bool fetch_is_done(const struct fetch *fetch);
/* Whether the peer turned out not to speak the TLS or HTTP/2 that was tried, and so never saw the request. */
bool fetch_was_misheard(const struct fetch *fetch);
/* Since when, on the monotonic clock, all is sent and a response has begun but stands still; else 0. */
int64_t fetch_silent_since_ns(const struct fetch *fetch);
/* Ends the fetch, done or not, and moves as much of a response as came into `arena`. NULL if none did. */
struct message *fetch_finish(struct fetch *fetch, struct arena *arena);
