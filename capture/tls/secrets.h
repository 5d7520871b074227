/* The secrets of a key log (RFC 9850), by the random of each ClientHello. A zeroed store is an empty one. */
#pragma once

#include "core/base/map.h"

enum {
    RANDOM_BYTES = 32,
    MAX_SECRET_BYTES = 48,
    MAX_LOGGED_SESSIONS = 256 * 1024,
    LOGGED_SESSION_BYTES = 480 /* with its place in the map */
};

enum secret_kind {
    SECRET_MASTER, /* TLS 1.2 */
    SECRET_EARLY,
    SECRET_CLIENT_HANDSHAKE,
    SECRET_SERVER_HANDSHAKE,
    SECRET_CLIENT_TRAFFIC,
    SECRET_SERVER_TRAFFIC,
    SECRET_KINDS
};

struct secret {
    uint8_t bytes[MAX_SECRET_BYTES];
    uint8_t len;
};

struct secrets {
    struct map sessions;
    struct logged_session *oldest, *newest;
    size_t max_sessions; /* 0 for MAX_LOGGED_SESSIONS */
    uint64_t forgotten_unused;
};

/*
 * Returns how many lines held a secret, and passes over the others. A line replaces an earlier one for the
 * same secret, so half a line does no harm if the whole follows. Past the limit, the oldest session goes.
 */
size_t secrets_add(struct secrets *secrets, struct slice text);
/* NULL unless there is one of that length. Valid until the next secrets_add(). */
const struct secret *secrets_find(struct secrets *secrets, const uint8_t random[RANDOM_BYTES],
                                  enum secret_kind kind, size_t len);
void secrets_free(struct secrets *secrets);
