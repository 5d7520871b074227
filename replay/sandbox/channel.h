/*
 * What understudy and a sandbox's init say to each other. Both are the same binary, so structs travel as they
 * are. The order comes in a memory file; the rest goes over a socket, whose closing ends the sandbox.
 */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

#define KEEPER_NAME "understudy-sandbox"

enum { ORDER_FD = 0, CHANNEL_FD = 3 };

typedef LIST(const char *) string_list;

/* What to run. After order_read(), a NULL follows the items of `command` and `env`. */
struct order {
    string_list command, env, hidden;
    string_list services;      /* see services.h */
    const char *clock_library; /* libfaketime, or NULL for the real clock */
    string_list mounts;
    const char *folder;     /* to run in, or NULL */
    uint64_t max_processes; /* or 0 */
    const char *home;
    const char *sudo_home; /* of the user who ran sudo; else the same */
    const char *authority; /* a PEM certificate, or NULL */
};

/* Returns a memory file, or -1. */
MUST_CHECK int order_write(const struct order *order, struct error *err);
MUST_CHECK bool order_read(int fd, struct arena *arena, struct order *order, struct error *err);

/* Descriptors that are made inside and served outside. */
enum door {
    DOOR_TCP,    /* accepts every connection that nothing inside takes */
    DOOR_UDP,    /* the same for datagrams */
    DOOR_DNS,    /* port 53 of every address */
    DOOR_EXIT,   /* yields the command's wait status */
    DOOR_PORTS,  /* answers questions about the sockets inside */
    DOOR_NEWS,   /* yields news of the services */
    DOOR_CLOCK,  /* the file that shifts the agent's clock */
    DOOR_PROC,   /* its /proc */
    DOOR_LAYERS, /* a numbered folder for each place that the agent can write to */
    DOOR_COUNT,
};

/* In such a folder: what was written, and for a part of the project a link that says which, as "./data/". */
#define LAYER_WRITES "upper"
#define LAYER_ORIGIN "origin"
/* The modification time of an empty file that only stands in for one of the host's. */
enum { PLACEHOLDER_TIME = 0 };

/* The port of DOOR_TCP and DOOR_UDP: one that no agent wants. */
enum { DOOR_PORT = 1 };

/* Init's first message. If it started the command, the doors come with it. */
struct greeting {
    bool started;
    struct error error;
    char emptied[512]; /* names of the files that the agent sees empty */
};

/* After that, understudy sends an address family as an int, and gets it back with a TCP socket. */

MUST_CHECK bool channel_send(int channel, const void *message, size_t size, const int *fds, size_t fd_count);
/* False if the other side has gone. Descriptors that did not come are -1. */
MUST_CHECK bool channel_receive(int channel, void *message, size_t size, int *fds, size_t fd_count);
