/* nats://[USER:PASSWORD@]HOST[:PORT]/NAME, or tls://. Every build has this. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

enum { MAX_STREAM_NAME_BYTES = 64 };

/* All of it lives in the arena that it was parsed into. */
struct stream_address {
    const char *url;    /* without the credential: the only form to show or store */
    const char *server; /* "nats://HOST:PORT" */
    const char *host;   /* without brackets */
    const char *name;
    const char *user, *password; /* NULL if absent. A user alone is a token */
    unsigned port;
    bool wants_tls;
};

/* An error never quotes the URL. One that stream_url_conceal() changed gets its credential back here. */
MUST_CHECK bool stream_address_parse(struct stream_address *address, struct arena *arena, const char *url,
                                     struct error *err);
