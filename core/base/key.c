#include "core/base/key.h"

#include "core/base/codec.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

static void hmac(struct slice key, struct slice value, uint8_t hash[KEY_BYTES])
{
    if (!HMAC(EVP_sha256(), key.ptr, (int)key.len, (const uint8_t *)value.ptr, value.len, hash, NULL))
        abort(); /* only for want of memory; going on would hash with no key */
}

void key_from_secret(struct key *key, struct slice secret)
{
    hmac(S("understudy key"), secret, key->bytes);
    uint8_t hash[KEY_BYTES];
    key_hash(key, "key id", S(""), hash);
    AUTO_BUFFER struct buffer id = {0};
    hex_encode(&id, slice_at(hash, KEY_ID_CHARS / 2));
    memcpy(key->id, id.ptr, KEY_ID_CHARS);
    key->id[KEY_ID_CHARS] = '\0';
}

void key_hash(const struct key *key, const char *purpose, struct slice value, uint8_t hash[KEY_BYTES])
{
    AUTO_BUFFER struct buffer input = {0};
    buffer_add(&input, slice_at(purpose, strlen(purpose) + 1));
    buffer_add(&input, value);
    hmac(slice_at(key->bytes, KEY_BYTES), buffer_slice(&input), hash);
}

void key_wipe(struct key *key)
{
    OPENSSL_cleanse(key, sizeof(*key));
}
