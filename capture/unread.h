/* The servers that the agent talks to in protocols that we do not read. A zeroed table is an empty one. */
#pragma once

#include "capture/exchange.h"

enum { MAX_UNREAD_SERVERS = 64 };

struct unread_server {
    struct slice server;  /* "10.0.0.7:5432", or "others" for all that are not named */
    const char *protocol; /* a guess, or "unknown" */
    const char *reason;   /* for TLS, the name of the counter that says why; else NULL */
    uint64_t connections, bytes;
};

typedef LIST(struct unread_server) unread_list;

struct unread {
    /* Picks the connections to list. While it is NULL, none are. */
    bool (*is_agents)(void *user, struct endpoint client, struct endpoint server);
    void *user;
    struct arena arena;
    unread_list servers; /* in the order first seen */
};

/* What a connection that starts with these bytes, from either side, may be speaking; or NULL. */
const char *protocol_by_opening(struct slice bytes);

/* `protocol` may be NULL. */
void unread_add(struct unread *unread, struct endpoint client, struct endpoint server, const char *protocol,
                uint64_t bytes);
