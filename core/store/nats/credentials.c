#include "core/store/nats/credentials.h"

#include "core/store/stream.h"

#include <fcntl.h>
#include <openssl/evp.h>

/* An nkey is base32 of a prefix that tells its role, an Ed25519 key, and a CRC-16 of both. */
enum { NKEY_BYTES = 32, CRC_BYTES = 2, SEED_CHARS = 58, USER_PREFIX = 20 << 3, MAX_FILE_BYTES = 64 * 1024 };

const char *const stream_secret_file_variables[] = {"NATS_CREDS", "NATS_NKEY", "NATS_KEY", "NATS_CERT", NULL};

static const struct slice base32_digits = S_INIT("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567");

static uint16_t crc16_xmodem(const uint8_t *bytes, size_t len)
{
    unsigned crc = 0;
    for (size_t i = 0; i < len; i++) {
        crc ^= (unsigned)bytes[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = (crc << 1 ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xFFFF;
    }
    return (uint16_t)crc;
}

static bool base32_decode(struct slice text, uint8_t *bytes)
{
    unsigned held = 0, bits = 0;
    for (size_t i = 0; i < text.len; i++) {
        size_t digit = slice_find_byte(base32_digits, text.ptr[i]);
        if (digit == NOT_FOUND)
            return false;
        held = (held & 0xFF) << 5 | (unsigned)digit;
        bits += 5;
        if (bits >= 8)
            *bytes++ = (uint8_t)(held >> (bits -= 8));
    }
    return true;
}

/* `len` is a multiple of five. */
static void base32_encode(const uint8_t *bytes, size_t len, char *text)
{
    unsigned held = 0, bits = 0;
    for (size_t i = 0; i < len; i++) {
        held = (held & 0xFF) << 8 | bytes[i];
        for (bits += 8; bits >= 5; bits -= 5)
            *text++ = base32_digits.ptr[held >> (bits - 5) & 31];
    }
    *text = '\0';
}

static bool derive_public_key(struct slice seed_text, uint8_t key[NKEY_BYTES])
{
    uint8_t seed[2 + NKEY_BYTES + CRC_BYTES] = {0};
    bool is_intact = base32_decode(seed_text, seed) &&
                     crc16_xmodem(seed, 2 + NKEY_BYTES) == (seed[2 + NKEY_BYTES] | seed[3 + NKEY_BYTES] << 8);
    EVP_PKEY *pair =
        is_intact ? EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, seed + 2, NKEY_BYTES) : NULL;
    size_t len = NKEY_BYTES;
    bool is_derived = pair && EVP_PKEY_get_raw_public_key(pair, key, &len) == 1;
    EVP_PKEY_free(pair);
    explicit_bzero(seed, sizeof(seed));
    return is_derived;
}

bool nkey_public_of(struct slice text, char public_nkey[PUBLIC_NKEY_CHARS + 1])
{
    for (text = slice_without_bom(text); text.len;) {
        struct slice line = slice_trim(slice_cut_line(&text));
        uint8_t key[1 + NKEY_BYTES + CRC_BYTES] = {USER_PREFIX};
        if (line.len != SEED_CHARS || !slice_starts_with(line, S("SU")) || !derive_public_key(line, key + 1))
            continue;
        uint16_t crc = crc16_xmodem(key, 1 + NKEY_BYTES);
        key[1 + NKEY_BYTES] = (uint8_t)crc;
        key[2 + NKEY_BYTES] = (uint8_t)(crc >> 8);
        base32_encode(key, sizeof(key), public_nkey);
        return true;
    }
    return false;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The value is never quoted: it may be the secret itself, in place of its file. */
static bool find_file(const char *name, const char **path, char *public_nkey, struct error *err)
{
    if (!(*path = variable(name)))
        return true;
    char text[MAX_FILE_BYTES];
    AUTO_CLOSE int fd = open(*path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    ssize_t len = fd < 0 ? -1 : read(fd, text, public_nkey ? sizeof(text) : 1);
    if (len < 0)
        return fail_errno(err, "cannot read the file that %s names", name);
    bool is_usable = !public_nkey || nkey_public_of(slice_at(text, (size_t)len), public_nkey);
    explicit_bzero(text, (size_t)len);
    if (is_usable)
        return true;
    error_set(err, "the file that %s names holds no intact seed of a user", name);
    return fail_hint(err, "a seed is a line of 58 characters that starts with SU");
}

static bool find_identity(struct credentials *found, struct error *err)
{
    found->user = variable("NATS_USER");
    found->password = variable("NATS_PASSWORD");
    found->token = variable("NATS_TOKEN");
    if (!find_file("NATS_CREDS", &found->creds_file, found->public_nkey, err) ||
        !find_file("NATS_NKEY", &found->seed_file, found->public_nkey, err))
        return false;
    if (found->password && !found->user)
        return fail(err, "NATS_PASSWORD is set without NATS_USER");
    if (!!found->user + !!found->token + !!found->creds_file + !!found->seed_file <= 1)
        return true;
    error_set(err, "more than one of NATS_USER, NATS_TOKEN, NATS_NKEY and NATS_CREDS is set");
    return fail_hint(err, "keep the one that the server expects");
}

bool credentials_find(struct credentials *found, const struct stream_address *address, struct error *err)
{
    *found = (struct credentials){address->user, address->password};
    if (!address->user && !find_identity(found, err))
        return false;
    if (found->user && !found->password)
        found->token = found->user;
    if (!find_file("NATS_CA", &found->ca_file, NULL, err) ||
        !find_file("NATS_CERT", &found->certificate_file, NULL, err) ||
        !find_file("NATS_KEY", &found->key_file, NULL, err))
        return false;
    return !found->certificate_file == !found->key_file ||
           fail(err, "NATS_CERT and NATS_KEY must be set together");
}
