#include "core/base/key.h"

#include "core/base/codec.h"

/* OpenSSL's newer calls look the algorithm up and allocate on each use, which costs ten times the hash. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <assert.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

static void begin_with_key(SHA256_CTX *sha, struct slice key, uint8_t pad)
{
    uint8_t block[SHA256_CBLOCK] = {0};
    assert(key.len <= sizeof(block));
    memcpy(block, key.ptr, key.len);
    for (size_t i = 0; i < sizeof(block); i++)
        block[i] ^= pad;
    SHA256_Init(sha);
    SHA256_Update(sha, block, sizeof(block));
    explicit_bzero(block, sizeof(block));
}

/* RFC 2104, of `prefix` and then `value`. */
static void hmac(struct slice key, struct slice prefix, struct slice value, uint8_t hash[KEY_BYTES])
{
    enum { INNER_PAD = 0x36, OUTER_PAD = 0x5C };
    SHA256_CTX inner, outer;
    begin_with_key(&inner, key, INNER_PAD);
    begin_with_key(&outer, key, OUTER_PAD);
    SHA256_Update(&inner, prefix.ptr, prefix.len);
    SHA256_Update(&inner, value.ptr, value.len);
    SHA256_Final(hash, &inner);
    SHA256_Update(&outer, hash, KEY_BYTES);
    SHA256_Final(hash, &outer);
}

void key_from_secret(struct key *key, struct slice secret)
{
    hmac(S("understudy key"), S(""), secret, key->bytes);
    uint8_t hash[KEY_BYTES];
    key_hash(key, "key id", S(""), hash);
    AUTO_BUFFER struct buffer id = {0};
    hex_encode(&id, slice_at(hash, KEY_ID_CHARS / 2));
    memcpy(key->id, id.ptr, KEY_ID_CHARS);
    key->id[KEY_ID_CHARS] = '\0';
}

void key_hash(const struct key *key, const char *purpose, struct slice value, uint8_t hash[KEY_BYTES])
{
    hmac(slice_at(key->bytes, KEY_BYTES), slice_at(purpose, strlen(purpose) + 1), value, hash);
}

void key_wipe(struct key *key)
{
    OPENSSL_cleanse(key, sizeof(*key));
}
