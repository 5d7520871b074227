/* A request and its response: what the lower half of capture makes of packets, and the upper half of cases.
 */
#pragma once

#include "core/wire/message.h"

struct endpoint {
    uint8_t address[16]; /* IPv4 is mapped into IPv6: ::ffff:a.b.c.d */
    uint16_t port;
};

/* "10.0.0.1:8080" or "[::1]:8080". */
struct slice endpoint_text(struct arena *arena, struct endpoint endpoint);

struct exchange {
    struct arena arena;       /* holds both messages by on_end(): take them with arena_absorb() */
    struct message *request;  /* never NULL; its host is the server's address if it names none */
    struct message *response; /* the final one; NULL if none came, or none could be told to be its own */
    struct endpoint client, server;
    bool refused;     /* the server promised that it did nothing with the request */
    bool shed;        /* its connection was given up to bound memory */
    void *owner_data; /* the receiver's, from on_begin() on */
};

struct exchange *exchange_new(struct endpoint client, struct endpoint server);
void exchange_free(struct exchange *exchange);

enum unreadable_kind { UNREADABLE_TLS, UNREADABLE_OTHER };

/*
 * Times are those of the packets. Bytes that wait behind a missing packet are reported late, so events of
 * different connections may come out of order. No event may call back into its sender.
 */
struct exchange_events {
    /* The request's head is whole: all but its body, trailers and end time can be read. */
    void (*on_begin)(void *user, struct exchange *exchange);
    /* The response has ended or never will. Always follows on_begin(). The receiver frees the exchange. */
    void (*on_end)(void *user, struct exchange *exchange);
    /*
     * A whole exchange or response may have been lost on this connection between these times: a gap over a
     * head, a response with no request, or bytes that are not HTTP where HTTP was due.
     */
    void (*on_loss)(void *user, struct endpoint client, struct endpoint server, int64_t from_ns,
                    int64_t until_ns);
    /*
     * A connection that we cannot read carried data; called for each packet of it. If its opening was not
     * seen, the side with the lower port is taken for the server.
     */
    void (*on_unreadable)(void *user, struct endpoint client, struct endpoint server,
                          enum unreadable_kind kind, int64_t now_ns);
    /*
     * An open exchange has changed: its request is whole or has another message, or a response's head has
     * come or been withdrawn. Messages that are now omitted are freed once this returns. May be NULL.
     */
    void (*on_progress)(void *user, struct exchange *exchange);
};
