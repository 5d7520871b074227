/*
 * The process's own connections. A live capture sees them too, and would take a scrape, a notice or a live
 * model's call for one of the agent's. Safe on any thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* IPv4 is mapped into IPv6. */
struct own_end {
    uint8_t address[16];
    uint16_t port;
};

/* connect(), on a socket that does not block. */
int own_connect(int fd, const struct sockaddr *to, socklen_t len);
/* All that connects to this listening socket is the process's own. */
void own_note_listener(int fd);
/* Whether a connection that opened at this Unix time is one of those. Ask once for each. */
bool own_claim(struct own_end client, struct own_end server, int64_t opened_ns);
