/*
 * The process's own connections. A live capture sees them too, and would take a scrape, a notice or a live
 * model's call for one of the agent's. Times are monotonic. Safe on any thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>
#include <sys/socket.h>

/* IPv4 is mapped into IPv6. */
struct own_end {
    uint8_t address[16];
    uint16_t port;
};

/* connect(), on a socket that does not block. */
int own_connect(int fd, const struct sockaddr *to, socklen_t len);

/* Goes around the call in which a library connects to `port`, with a socket that it does not show. */
struct own_dialing {
    uint16_t port;
    int64_t began_ns;
    SLIST_ENTRY(own_dialing) link;
};
void own_dialing_begin(struct own_dialing *dialing, uint16_t port);
void own_dialing_end(struct own_dialing *dialing);

/* All that connects to this listening socket is the process's own. */
void own_note_listener(int fd);
/* Whether a connection that was first seen at this time is one of those. Ask once for each. */
bool own_claim(struct own_end client, struct own_end server, int64_t seen_ns);
