/* The Ed25519 keys that sign runs, and those that are trusted to. docs/audit.md has the rest. */
#pragma once

#include "cli/command.h"

#include <openssl/types.h>

#define HOW_TO_MAKE_A_SIGNING_KEY "make a key with `openssl genpkey -algorithm ed25519 -out sign.pem`"

/* Whether a value of --sign is a key's file, as opposed to SCHEME=SECRET. Goes by its form alone. */
bool names_signing_key(const char *value);
/* The last such value, since a flag comes after the configuration; or NULL. */
const char *signing_key_among(word_list values);
/* The absolute path, for a sandbox to hide; NULL for a pipe, or for NULL. */
const char *signing_key_file(struct arena *arena, const char *path);
/* Release with EVP_PKEY_free(), which wipes it. No error quotes `path`, which a slip could make a secret. */
EVP_PKEY *signing_key_load(const char *path, struct error *err);

/* Fills a `word_list` with the files of --key. */
extern const struct option_def trusted_key_options[];

/* Gives the raw public keys in those files: at least one for each. */
MUST_CHECK bool trusted_keys_load(struct arena *arena, word_list paths, slice_list *keys, struct error *err);
/* "sha256:" and the digest of a raw public key's DER form. */
struct slice key_fingerprint(struct arena *arena, struct slice public_key);
