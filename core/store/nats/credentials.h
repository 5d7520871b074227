/* Who we are to a server: from the URL, or else from the variables that the nats tool reads. */
#pragma once

#include "core/store/nats/address.h"

enum { PUBLIC_NKEY_CHARS = 56, SEED_CHARS = 58, MAX_IDENTITY_FILE_BYTES = 32 * 1024 };

/* What a seed file or a creds file holds. Each is empty if it is not there. */
struct identity_file {
    char seed[SEED_CHARS + 1], public_nkey[PUBLIC_NKEY_CHARS + 1];
    char jwt[MAX_IDENTITY_FILE_BYTES];
};

/* Each is NULL if it was not given. They borrow from the address and the environment. */
struct credentials {
    const char *user, *password, *token;
    struct identity_file identity;
    const char *ca_file, *certificate_file, *key_file;
};

/* Fails on a file that cannot be used, and on variables that do not go together. */
MUST_CHECK bool credentials_find(struct credentials *found, const struct stream_address *address,
                                 struct error *err);
void credentials_wipe(struct credentials *found);
/* Finds a user's seed ("SU...") and a JWT, each on a line of its own. */
void identity_file_read(struct identity_file *identity, struct slice text);
