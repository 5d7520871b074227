/*
 * Keeps a packet socket on the interface of a given name, while that goes down, is deleted and is made again.
 * Only opening such a socket takes a capability: binding it anew takes none.
 */
#pragma once

#include "core/base/error.h"

#include <net/if.h>

struct tether {
    char name[IF_NAMESIZE];
    int socket;    /* borrowed */
    int news;      /* from the kernel, of every interface */
    int index;     /* that the socket is bound to */
    int link_kind; /* an ARPHRD_ number */
};

enum tether_state {
    TETHER_HELD,
    TETHER_SLIPPED, /* it is back, but was away since the last look */
    TETHER_AWAY,
    TETHER_MISFIT, /* it came back as another kind of link, which libpcap would misread */
};

/* Call tether_close() whatever it returns. */
MUST_CHECK bool tether_open(struct tether *t, const char *name, int packet_socket, struct error *err);
void tether_close(struct tether *t);

enum tether_state tether_look(struct tether *t);
/* Whether the interface has been deleted or renamed since the last look. */
bool tether_is_loose(const struct tether *t);
