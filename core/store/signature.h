/*
 * A signed fixture ends in a tail of fixed length: a frame with an Ed25519 signature of all the bytes before
 * it, a link, an empty part of the index, and the seal. Nothing in the tail but the key and the signature is
 * free to vary, so every byte of the fixture is covered.
 */
#pragma once

#include "core/store/index.h"

enum { PUBLIC_KEY_BYTES = 32, SIGNATURE_BYTES = 64 };

struct signature {
    uint8_t public_key[PUBLIC_KEY_BYTES];
    uint8_t value[SIGNATURE_BYTES];
};

/* `hash` is of the fixture up to its tail, here and below. */
MUST_CHECK bool signature_make(EVP_PKEY *key, const uint8_t hash[HASH_BYTES], struct signature *s);
bool signature_holds(const struct signature *s, const uint8_t hash[HASH_BYTES]);
/* Whether this frame is a signature. */
MUST_CHECK bool signature_parse(struct slice frame, struct signature *s);
/* Appends the tail that follows `last`, the link of a part of the index, and returns its seal. */
struct link signature_write_tail(struct buffer *out, const struct signature *s, const struct link *last);
