/* The inside of `struct tls`, for its streams. */
#pragma once

#include "capture/tls/cipher.h"
#include "capture/tls/secrets.h"
#include "capture/tls/tls.h"
#include "core/base/buffer.h"

struct tls {
    struct tally *tally;
    struct secrets secrets;
    tls_miss_handler *on_miss;
    void *miss_user;
    struct ciphers *ciphers; /* from the first ServerHello on */
    struct buffer plaintext; /* of the latest record; a stream borrows it while it delivers */
    struct arena arena;
    LIST(struct undecrypted) undecrypted;
};

/* Counts one connection. `reason` is a TALLY_tls_ row. */
void tls_note_undecrypted(struct tls *tls, struct slice server, unsigned reason);
