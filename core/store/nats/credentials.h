/* Who we are to a server: from the URL, or else from the variables that the nats tool reads. */
#pragma once

#include "core/store/nats/address.h"

enum { PUBLIC_NKEY_CHARS = 56 };

/* Each is NULL if it was not given. They borrow from the address and the environment. */
struct credentials {
    const char *user, *password, *token;
    const char *creds_file, *seed_file;
    char public_nkey[PUBLIC_NKEY_CHARS + 1]; /* that of the seed */
    const char *ca_file, *certificate_file, *key_file;
};

/* Fails on a file that cannot be used, and on variables that do not go together. */
MUST_CHECK bool credentials_find(struct credentials *found, const struct stream_address *address,
                                 struct error *err);
/* Finds a user's seed ("SU...") on a line of its own, and derives its public key. False if there is none. */
MUST_CHECK bool nkey_public_of(struct slice text, char public_nkey[PUBLIC_NKEY_CHARS + 1]);
