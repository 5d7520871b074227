/* What runs in the sandbox before the agent and beside it: its services, and the commands that set them up.
 */
#pragma once

#include "replay/sandbox/channel.h"
#include "replay/sandbox/sandbox.h"

enum { MAX_SERVICE_PORTS = 64, SERVICE_TAIL_BYTES = 2560 };

/* Comes through DOOR_NEWS, in one piece: once when the agent may start, and once if something fails. */
struct news {
    bool failed;
    uint16_t ports[MAX_SERVICE_PORTS]; /* that the services listen on; the rest are 0 */
    char who[96];                      /* "service redis-server" */
    char what[256];                    /* "exited with status 1" */
    char hint[256];
    char output[SERVICE_TAIL_BYTES];
};

/* To and from the words of an order. */
string_list services_to_words(struct arena *arena, const struct services *services);
struct services services_from_words(struct arena *arena, string_list words);

/* Makes DOOR_NEWS. Returns the end to write to, or -1. */
MUST_CHECK int news_open(int *door, struct error *err);
void news_tell(int pipe, const struct news *news);
bool news_has_port(const struct news *news, uint16_t port);
/* For a command that init could not start after the services. */
void news_tell_error(int pipe, const struct error *err);

/*
 * Forks the steward, which starts the order's services and watches them. Returns a pipe, or -1. A byte comes
 * from it when the agent may start, and it ends when something has failed.
 */
MUST_CHECK int steward_start(const struct order *order, int news, struct error *err);

/* Whether a server on `port` is PostgreSQL by its looks, and does not take sessions yet. */
bool postgres_is_starting(const struct service *service, uint16_t port);

/* Whether `port` is the usual one of a database or a queue that does not speak HTTP. */
bool is_store_port(uint16_t port);
/* Takes both sockets, and passes bytes between them until both have ended. */
void bridge_start(uv_loop_t *loop, int one, int other);
