/* understudy's side of a sandbox. */
#pragma once

#include "replay/sandbox/channel.h"
#include "replay/sandbox/dns.h"
#include "replay/sandbox/sandbox.h"

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* The processes of a sandbox, and the descriptors that lead to them. */
struct launch {
    pid_t keeper;    /* if it is our child */
    int keeper_gone; /* if it is the launcher's */
    int channel, output, doors[DOOR_COUNT];
    struct buffer withheld; /* a C string */
};

/* Returns once the command runs. Call launch_end() whatever it returns. */
MUST_CHECK bool launch_start(struct launch *l, const struct sandbox_options *options, struct error *err);
/* Returns once all processes have gone. */
void launch_end(struct launch *l);

MUST_CHECK bool keeper_start(struct launch *l, int order, int output, int channel, struct error *err);
void keeper_await_end(struct launch *l);

/* Turns what arrives at the doors into events. */
struct gateway {
    const struct sandbox_events *events;
    void *user;
    struct dns dns;
};

/* Each takes one arrival, and is false if none waits. */
bool gateway_take_connection(struct gateway *g, int door);
bool gateway_take_datagram(struct gateway *g, int door);

/* "exited with status 1", "was killed by SIGSEGV" */
void describe_wait_status(int status, char *how, size_t size);

typedef LIST(union address) address_list;

/* The addresses on which the agent listens for TCP. Sets errno on failure. */
MUST_CHECK bool listeners_find(int door, struct arena *arena, address_list *found);
/* A connected, non-blocking socket, or -1. */
MUST_CHECK int listeners_connect(const struct launch *l, uint16_t port, struct error *err);

static inline uint16_t address_port(const union address *a)
{
    return ntohs(a->any.sa_family == AF_INET ? a->v4.sin_port : a->v6.sin6_port);
}
