/* Bounds what a server holds for its clients. */
#include "core/net/connection.h"

enum { CONNECTION_BYTES = 2048 };

void server_limit_memory(struct server *server, size_t bytes)
{
    server->max_held_bytes = bytes;
}

static size_t session_bytes(const struct session *s)
{
    size_t bytes = s->ops->held_bytes(s);
    const struct dialogue *d;
    TAILQ_FOREACH (d, &s->dialogues, entry)
        bytes += sizeof(*d) + d->arena.held_bytes + d->body.capacity;
    return bytes;
}

static void set_weight(struct connection *c, size_t bytes)
{
    c->server->held_bytes += bytes - c->held_bytes;
    c->held_bytes = bytes;
}

static void shed_largest(struct server *server)
{
    struct connection *largest = TAILQ_FIRST(&server->connections);
    for (struct connection *c = largest; c; c = TAILQ_NEXT(c, entry))
        if (c->held_bytes > largest->held_bytes)
            largest = c;
    set_weight(largest, 0);
    server->events->on_shed(server->user);
    link_close(largest->link);
}

void connection_weigh(struct connection *c)
{
    struct server *server = c->server;
    if (!server || !server->max_held_bytes || !link_is_open(c->link))
        return;
    set_weight(c, CONNECTION_BYTES + (c->session ? session_bytes(c->session) : 0));
    while (server->held_bytes > server->max_held_bytes)
        shed_largest(server);
}
