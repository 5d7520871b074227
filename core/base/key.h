/* The secret behind surrogates and case ids. */
#pragma once

#include "core/base/slice.h"

enum { KEY_BYTES = 32, KEY_ID_CHARS = 16 };

struct key {
    uint8_t bytes[KEY_BYTES];
    char id[KEY_ID_CHARS + 1]; /* names the key in fixtures, and reveals nothing of it */
};

void key_from_secret(struct key *key, struct slice secret);
/* HMAC-SHA-256 of `value`. Each use has its own `purpose`, so that no two uses can be related. */
void key_hash(const struct key *key, const char *purpose, struct slice value, uint8_t hash[KEY_BYTES]);
void key_wipe(struct key *key);
