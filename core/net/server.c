#include "core/base/clock.h"
#include "core/net/connection.h"
#include "core/net/relay.h"
#include "core/net/tls.h"
#include "core/wire/smtp_server.h"
#include "core/wire/url.h"

/* Enough to tell TLS, HTTP/2 and HTTP/1 apart. */
enum { OPENING_BYTES = 3 };

static void mark_http_port(struct server *server, uint16_t port)
{
    server->http_ports[port / 8] |= (uint8_t)(1U << port % 8);
}

static bool is_http_port(const struct server *server, uint16_t port)
{
    return server->http_ports[port / 8] >> port % 8 & 1;
}

static void mark_trusted(struct connection *c)
{
    struct server *server = c->server;
    if (!map_get(&server->trusted, c->address))
        map_put(&server->trusted, arena_copy(&server->arena, c->address), server);
}

/*
 * Some clients, Node among them, judge the certificate after the handshake and then just hang up. A pool that
 * drops a spare connection looks the same, but it has sent requests on others.
 */
static bool has_spurned_tls(const struct connection *c)
{
    return link_tls_failed(c->link) ||
           (link_tls(c->link) && !c->heard && !map_get(&c->server->trusted, c->address));
}

void connection_refuse(struct connection *c, const char *what)
{
    if (!c->refused)
        c->server->events->on_refused(c->server->user, c->address, what);
    c->refused = true;
    link_close(c->link);
}

static void complete_request(struct connection *c, struct dialogue *d)
{
    struct message *request = d->heard;
    request->scheme = link_tls(c->link) ? S("https") : request->scheme.len ? request->scheme : S("http");
    if (request->host.len == 0)
        request->host = message_header(request, "host");
    if (request->host.len == 0)
        request->host = arena_copy(&d->arena, c->address);
}

const struct mishap *server_mishap_for(const struct server *server, const struct message *request)
{
    return server->events->mishap ? server->events->mishap(server->user, request) : NULL;
}

static void answer(struct connection *c, struct dialogue *d)
{
    struct server *server = c->server;
    d->answered = true;
    mark_http_port(server, c->port);
    complete_request(c, d);
    struct relay_plan plan = {0};
    bool planned = !d->over && server->events->relays &&
                   server->events->relays(server->user, d->heard, &d->arena, &plan);
    const struct message *response =
        planned ? plan.refusal : server->events->on_request(server->user, d->heard, &d->arena);
    d->mishap = server_mishap_for(server, d->heard);
    d->asked_ns = clock_monotonic_ns();
    if (plan.on_done && planned && !response)
        relay_start(d, &plan);
    else if (response || (d->mishap && d->mishap->resets))
        dialogue_say(d, response);
    else
        dialogue_abort(d);
}

static void on_head(void *user, struct dialogue *d)
{
    struct connection *c = user;
    const struct server_events *events = c->server->events;
    complete_request(c, d);
    if (events->is_duplex && message_is_grpc(d->heard) && events->is_duplex(c->server->user, d->heard))
        answer(c, d);
}

static void pass_on_more(struct connection *c, struct dialogue *d)
{
    if (c->server->events->on_more && d->arena.blocks)
        c->server->events->on_more(c->server->user, &d->arena);
}

static void on_heard(void *user, struct dialogue *d)
{
    if (d->answered)
        pass_on_more(user, d);
    else if (d->heard_all || message_is_websocket(d->heard))
        answer(user, d);
}

/* A request that was cut off is passed on too: a real server might have acted on what it got. */
static void on_over(void *user, struct dialogue *d)
{
    struct server *server = ((struct connection *)user)->server;
    if (d->relay)
        relay_cancel(d->relay);
    if (dialogue_delayed_until_ns(d))
        server->released_ns = clock_monotonic_ns();
    if (d->answered && !d->heard_all)
        pass_on_more(user, d);
    else if (!d->answered && d->heard && d->heard->method.len)
        answer(user, d);
}

static void on_foreign(void *user)
{
    connection_refuse(user, "not HTTP");
}

static void set_destination(struct connection *c, struct slice host, uint16_t port)
{
    c->host = arena_copy(&c->arena, host);
    c->port = port;
    c->address =
        arena_printf(&c->arena, slice_contains(host, S(":")) ? "[%s]:%u" : "%s:%u", c->host.ptr, port);
}

/* An agent that is set to use a proxy finds the sink at both ends of it. */
static void on_tunnel(void *user, struct slice address, struct slice rest)
{
    struct connection *c = user;
    struct slice host = host_without_port(address);
    uint64_t port;
    if (!slice_to_u64(slice_from(address, host.len + 1), &port) || port > UINT16_MAX || c->tunnelled) {
        connection_refuse(c, "a malformed CONNECT");
        return;
    }
    mark_http_port(c->server, c->port);
    set_destination(c, slice_skip(&host, S("[")) ? slice_head(host, host.len - 1) : host, (uint16_t)port);
    buffer_add(&c->opening, rest);
    c->heard = rest.len > 0;
    c->tunnelled = true;
}

void connection_start_tls(struct connection *c, struct slice first)
{
    if (!c->server->authority || link_tls(c->link)) {
        connection_refuse(c, link_tls(c->link) ? "TLS inside TLS" : "TLS");
        return;
    }
    c->heard = false; /* what TLS carries is still to be seen */
    link_start_tls(c->link, tls_server_new(c->server->authority, c->host.ptr), first);
}

static void on_bytes(void *user, struct slice bytes);

static void open_session(struct connection *c)
{
    static const struct session_events events = {on_head, on_heard, on_over, on_foreign, on_tunnel};
    AUTO_BUFFER struct buffer opening = c->opening;
    c->opening = (struct buffer){0};
    struct slice bytes = buffer_slice(&opening);
    if (!slice_starts_with(bytes, S("\x16\x03"))) {
        struct session_setup setup = {
            c->server->loop, c->link, &events, c, .is_server = true, .keeps_timing = c->server->keeps_timing};
        c->session = (slice_starts_with(bytes, S("PRI")) ? session_http2 : session_http1)(&setup);
        on_bytes(c, bytes);
    } else {
        connection_start_tls(c, bytes);
    }
}

static void on_bytes(void *user, struct slice bytes)
{
    struct connection *c = user;
    if (!c->heard && link_tls(c->link))
        mark_trusted(c);
    c->heard = true;
    if (c->mail) {
        mail_serve(c, bytes);
    } else if (c->session) {
        bool was_tunnelled = c->tunnelled;
        session_feed(c->session, bytes);
        if (c->tunnelled != was_tunnelled)
            session_free(TAKE(c->session));
        if (!c->session && is_mail_port(c->port))
            mail_open(c);
    } else {
        buffer_add(&c->opening, bytes);
    }
    if (!c->session && !c->mail && c->opening.len >= OPENING_BYTES)
        open_session(c);
    connection_weigh(c);
}

static void on_end(void *user, bool orderly)
{
    struct connection *c = user;
    if (has_spurned_tls(c))
        connection_refuse(c,
                          "TLS that could not be agreed; the client may trust only certificates of its own");
    else if (c->session)
        session_end(c->session, orderly);
    else if (c->opening.len)
        connection_refuse(c, "not HTTP");
    link_finish(c->link);
}

static void on_closed(void *user)
{
    struct connection *c = user;
    if (c->server) {
        if (c->session)
            session_end(c->session, false);
        if (c->mail_held_until_ns)
            c->server->released_ns = clock_monotonic_ns();
        c->server->held_bytes -= c->held_bytes;
        TAILQ_REMOVE(&c->server->connections, c, entry);
    }
    hold_free(&c->replies);
    session_free(c->session);
    if (c->mail)
        smtp_free(&c->mail->session);
    buffer_free(&c->opening);
    arena_free(&c->arena);
    free(c);
}

static struct connection *accept_connection(struct server *server, int fd, const char *host, uint16_t port)
{
    static const struct link_events events = {on_bytes, on_end, on_closed, mail_on_secured};
    struct connection *c = must_alloc(sizeof(*c));
    c->server = server;
    set_destination(c, slice_of(host), port);
    c->link = link_open(server->loop, fd, &events, c);
    TAILQ_INSERT_TAIL(&server->connections, c, entry);
    connection_weigh(c);
    return c;
}

void server_accept(struct server *server, int fd, const char *host, uint16_t port)
{
    struct connection *c = accept_connection(server, fd, host, port);
    if (is_mail_port(port))
        mail_open(c);
}

void server_accept_smtp(struct server *server, int fd, const char *host, uint16_t port)
{
    mail_open(accept_connection(server, fd, host, port));
}

void server_cut_streams(struct server *server)
{
    struct connection *c;
    TAILQ_FOREACH (c, &server->connections, entry) {
        if (c->session)
            session_cut(c->session);
        if (c->replies.timer)
            link_close(c->link);
    }
}

static int64_t later_of(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

int64_t server_held_until_ns(const struct server *server)
{
    int64_t until_ns = server->released_ns, now_ns = clock_monotonic_ns();
    const struct connection *c;
    TAILQ_FOREACH (c, &server->connections, entry) {
        until_ns = later_of(until_ns, c->mail_held_until_ns);
        for (const struct dialogue *d = c->session ? TAILQ_FIRST(&c->session->dialogues) : NULL; d;
             d = TAILQ_NEXT(d, entry))
            until_ns = later_of(until_ns, dialogue_delayed_until_ns(d));
    }
    return until_ns < now_ns ? until_ns : now_ns;
}

void server_refuse_silent(struct server *server)
{
    struct connection *c;
    /* HTTP clients open spare connections too. */
    TAILQ_FOREACH (c, &server->connections, entry)
        if (!c->heard && !c->mail && !is_http_port(server, c->port) && link_is_open(c->link))
            connection_refuse(c, "a protocol in which the server speaks first");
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

void server_use_authority(struct server *server, struct authority *authority)
{
    server->authority = authority;
}

void server_keep_timing(struct server *server)
{
    server->keeps_timing = true;
}

void server_free(struct server *server)
{
    struct connection *c;
    TAILQ_FOREACH (c, &server->connections, entry) {
        c->server = NULL;
        for (struct dialogue *d = c->session ? TAILQ_FIRST(&c->session->dialogues) : NULL; d;
             d = TAILQ_NEXT(d, entry))
            if (d->relay)
                relay_cancel(d->relay);
        session_free(TAKE(c->session));
        link_close(c->link);
    }
    map_free(&server->trusted);
    arena_free(&server->arena);
    free(server);
}
