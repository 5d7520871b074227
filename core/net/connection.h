/* A server and its connections, as its HTTP and mail sides share them. Private to core/net/. */
#pragma once

#include "core/base/map.h"
#include "core/net/hold.h"
#include "core/net/net.h"
#include "core/net/session.h"

struct connection {
    TAILQ_ENTRY(connection) entry;
    struct server *server; /* NULL once it has been freed */
    struct link *link;
    struct session *session;  /* NULL until the opening bytes have come */
    struct smtp_server *mail; /* in place of a session */
    struct hold replies;      /* of mail */
    int64_t mail_held_until_ns;
    bool mail_is_reset;
    struct buffer opening;
    struct arena arena;
    struct slice host, address; /* "shop.test" and "shop.test:80" */
    uint16_t port;
    size_t held_bytes; /* under a limit on memory */
    bool heard, refused, tunnelled;
};

struct server {
    uv_loop_t *loop;
    const struct server_events *events;
    void *user;
    struct authority *authority;
    bool keeps_timing;
    size_t held_bytes, max_held_bytes; /* the limit is 0 if there is none */
    int64_t released_ns;               /* monotonic: when a mishap last stopped keeping a client waiting */
    TAILQ_HEAD(, connection) connections;
    uint8_t http_ports[(UINT16_MAX + 1) / 8]; /* a bit for each port on which HTTP has been spoken */
    struct map trusted; /* the addresses at which a client has accepted our certificate */
    struct arena arena;
};

void connection_refuse(struct connection *c, const char *what);
/* After it has changed. Closes the largest connections if the server is past its limit. */
void connection_weigh(struct connection *c);
void connection_start_tls(struct connection *c, struct slice first);
const struct mishap *server_mishap_for(const struct server *server, const struct message *request);

bool is_mail_port(uint16_t port);
void mail_open(struct connection *c);
void mail_serve(struct connection *c, struct slice bytes);
void mail_on_secured(void *user);
