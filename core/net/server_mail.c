/* Connections that speak SMTP. */
#include "core/base/clock.h"
#include "core/net/connection.h"
#include "core/wire/smtp_server.h"

static bool is_mail_port_with_tls(uint16_t port)
{
    return port == 465 || port == 2465;
}

bool is_mail_port(uint16_t port)
{
    return port == 25 || port == 587 || port == 1025 || port == 2525 || port == 2587 ||
           is_mail_port_with_tls(port);
}

static const struct message *deliver_mail(void *user, struct message *request, struct arena *arena)
{
    struct connection *c = user;
    request->host = arena_copy(arena, c->address);
    const struct message *response = c->server->events->on_request(c->server->user, request, arena);
    const struct mishap *mishap = server_mishap_for(c->server, request);
    if (mishap) {
        hold_start(&c->replies, c->server->loop, mishap->delay_ns);
        c->mail_is_reset = mishap->resets;
        c->mail_held_until_ns =
            mishap->delay_ns ? clock_monotonic_ns() + mishap->delay_ns : c->mail_held_until_ns;
    }
    return response;
}

void mail_open(struct connection *c)
{
    c->mail = arena_new(&c->arena, struct smtp_server);
    *c->mail = (struct smtp_server){deliver_mail, c};
    if (is_mail_port_with_tls(c->port)) {
        connection_start_tls(c, buffer_slice(&c->opening));
        return;
    }
    c->mail->offers_tls = c->server->authority && !link_tls(c->link);
    link_write(c->link, S(SMTP_GREETING));
}

void mail_on_secured(void *user)
{
    struct connection *c = user;
    if (c->mail && is_mail_port_with_tls(c->port))
        link_write(c->link, S(SMTP_GREETING));
}

void mail_serve(struct connection *c, struct slice bytes)
{
    if (c->replies.sequel != HOLD_THEN_GO_ON)
        return;
    AUTO_BUFFER struct buffer replies = {0};
    enum smtp_step step = smtp_serve(c->mail, bytes, clock_wall_ns(), &replies);
    enum hold_sequel end = c->mail_is_reset ? HOLD_THEN_RESET : HOLD_THEN_FINISH;
    hold_write(&c->replies, c->link, buffer_slice(&replies), step == SMTP_CLOSE ? end : HOLD_THEN_GO_ON);
    if (step == SMTP_START_TLS) {
        hold_release(&c->replies);
        connection_start_tls(c, S(""));
    } else if (step == SMTP_FOREIGN) {
        connection_refuse(c, "not SMTP, on a port of mail");
    }
}
