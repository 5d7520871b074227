#include "core/base/clock.h"
#include "core/net/link.h"
#include "core/net/net.h"
#include "core/wire/http1.h"
#include "core/wire/http1_write.h"

#include <sys/queue.h>

struct connection {
    TAILQ_ENTRY(connection) entry;
    struct server *server; /* NULL once the connection is closing */
    struct link *link;
    struct http1_reader *reader;
    struct arena arena;
    struct slice address; /* "shop.test:80" */
    uint16_t port;
    bool heard;
};

struct server {
    uv_loop_t *loop;
    const struct server_events *events;
    void *user;
    TAILQ_HEAD(, connection) connections;
    uint8_t http_ports[(UINT16_MAX + 1) / 8]; /* a bit for each port on which HTTP has been spoken */
    struct buffer output;
};

static void mark_http_port(struct server *server, uint16_t port)
{
    server->http_ports[port / 8] |= (uint8_t)(1U << port % 8);
}

static bool is_http_port(const struct server *server, uint16_t port)
{
    return server->http_ports[port / 8] >> port % 8 & 1;
}

static void dismiss(struct connection *c, void (*close_link)(struct link *))
{
    if (c->server)
        TAILQ_REMOVE(&c->server->connections, c, entry);
    c->server = NULL;
    close_link(c->link);
}

static void refuse(struct connection *c, const char *what)
{
    if (c->server)
        c->server->events->on_refused(c->server->user, c->address, what);
    dismiss(c, link_close);
}

static enum http1_sequel on_head(void *user, struct message *request)
{
    struct connection *c = user;
    if (slice_equal_nocase(message_header(request, "expect"), S("100-continue")))
        link_write(c->link, S("HTTP/1.1 100 Continue\r\n\r\n"));
    return HTTP1_AS_FRAMED;
}

static void on_message(void *user, struct message *request, struct arena *arena)
{
    struct connection *c = user;
    struct server *server = c->server;
    if (!server)
        return;
    mark_http_port(server, c->port);
    if (request->host.len == 0)
        request->host = arena_copy(arena, c->address);
    const struct message *response = server->events->on_request(server->user, request, arena);
    if (!response) {
        dismiss(c, link_close);
        return;
    }
    server->output.len = 0;
    http1_write_response(&server->output, request, response);
    link_write(c->link, buffer_slice(&server->output));
    if (slice_equal_nocase(message_header(request, "connection"), S("close")))
        dismiss(c, link_finish);
}

static void on_skipped(void *user, size_t len UNUSED)
{
    refuse(user, "not HTTP");
}

static void on_bytes(void *user, struct slice bytes)
{
    struct connection *c = user;
    bool opens_with_handshake = !c->heard && slice_starts_with(bytes, S("\x16\x03"));
    c->heard = true;
    if (opens_with_handshake)
        refuse(c, "TLS");
    else
        http1_feed(c->reader, bytes, clock_wall_ns());
}

static void on_end(void *user, bool orderly)
{
    struct connection *c = user;
    http1_end(c->reader, orderly, clock_wall_ns());
    dismiss(c, link_finish);
}

static void on_closed(void *user)
{
    struct connection *c = user;
    dismiss(c, link_close);
    http1_reader_free(c->reader);
    arena_free(&c->arena);
    free(c);
}

void server_accept(struct server *server, int fd, const char *host, uint16_t port)
{
    static const struct http1_events http1_events = {on_head, on_message, on_skipped};
    static const struct link_events link_events = {on_bytes, on_end, on_closed};
    struct connection *c = must_alloc(sizeof(*c));
    c->server = server;
    c->port = port;
    c->address = arena_printf(&c->arena, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
    c->reader = http1_reader_new(HTTP1_REQUESTS, &http1_events, c);
    c->link = link_open(server->loop, fd, &link_events, c);
    TAILQ_INSERT_TAIL(&server->connections, c, entry);
}

void server_refuse_silent(struct server *server)
{
    for (struct connection *c = TAILQ_FIRST(&server->connections), *next; c; c = next) {
        next = TAILQ_NEXT(c, entry);
        /* HTTP clients open spare connections too. */
        if (!c->heard && !is_http_port(server, c->port))
            refuse(c, "a protocol in which the server speaks first");
    }
}

struct server *server_new(uv_loop_t *loop, const struct server_events *events, void *user)
{
    struct server *server = must_alloc(sizeof(*server));
    server->loop = loop;
    server->events = events;
    server->user = user;
    TAILQ_INIT(&server->connections);
    mark_http_port(server, 80);
    mark_http_port(server, 443);
    return server;
}

void server_free(struct server *server)
{
    while (!TAILQ_EMPTY(&server->connections))
        dismiss(TAILQ_FIRST(&server->connections), link_close);
    buffer_free(&server->output);
    free(server);
}
