/* Sends JSON to a URL that is itself a credential: nothing here says any part of it. */
#pragma once

#include "core/base/error.h"
#include "core/wire/message.h"

struct post_target {
    const char *host, *port; /* to dial */
    bool tls;
    struct slice authority, target, authorization;
};

/* An http or https URL. A user and password in it are sent as Basic authorization. */
MUST_CHECK bool post_target_read(struct arena *arena, struct slice url, struct post_target *to,
                                 struct error *err);

struct post_result {
    int status;          /* 0 if no answer came */
    const char *problem; /* then why */
    uint64_t retry_after_seconds;
};

/* Blocks, and cannot be interrupted. A socket, or -1 with `*problem` set. */
int post_dial(const struct post_target *to, const char **problem);
/* Takes that socket, and blocks until the answer, the timeout or `*given_up`. Verifies TLS; follows no
 * redirect. */
struct post_result post_json(const struct post_target *to, int socket, struct slice json, int64_t timeout_ns,
                             const _Atomic bool *given_up);
