/* SHA-256 of bytes that come in pieces. */
#pragma once

#include "core/base/slice.h"

#include <openssl/types.h>

enum { HASH_BYTES = 32 };

/* Starts zeroed. */
struct digest {
    EVP_MD_CTX *state;
};

void digest_add(struct digest *d, struct slice bytes);
/* Leaves it zeroed again. */
void digest_finish(struct digest *d, uint8_t hash[HASH_BYTES]);
void digest_free(struct digest *d);
