/* Puts IP fragments together, in bounded time and memory. */
#pragma once

#include "capture/packet/packet.h"
#include "core/base/clock.h"

#define FRAGMENTS_WAIT_NS (30 * NS_PER_SECOND) /* as long as Linux waits */

enum { FRAGMENTS_MAX_HELD_BYTES = 32 * 1024 * 1024 };

/* Compared as bytes, so it has no padding. */
struct datagram_key {
    uint8_t from[16], to[16];
    uint32_t id;
    uint16_t protocol;
    uint16_t depth; /* in tunnels: a fragment never joins the datagram that carries it */
};

struct fragment {
    struct datagram_key key;
    size_t offset; /* a multiple of 8 */
    bool more;
    struct slice bytes;
};

enum fragment_result { FRAGMENT_TAKEN, FRAGMENT_COMPLETES, FRAGMENT_IMPOSSIBLE };

/* On FRAGMENT_COMPLETES, `*whole` is the payload, valid until the next packet or tick. */
enum fragment_result fragments_add(struct fragments *all, const struct fragment *fragment,
                                   struct slice *whole);
