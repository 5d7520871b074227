#include "core/store/nats/credentials.h"

#include "core/store/stream.h"

#include <fcntl.h>
#include <openssl/evp.h>

/* An nkey is base32 of a prefix that tells its role, an Ed25519 key, and a CRC-16 of both. */
enum { NKEY_BYTES = 32, CRC_BYTES = 2, USER_PREFIX = 20 << 3 };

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

static void read_seed(struct identity_file *identity, struct slice line)
{
    uint8_t key[1 + NKEY_BYTES + CRC_BYTES] = {USER_PREFIX};
    if (!derive_public_key(line, key + 1))
        return;
    uint16_t crc = crc16_xmodem(key, 1 + NKEY_BYTES);
    key[1 + NKEY_BYTES] = (uint8_t)crc;
    key[2 + NKEY_BYTES] = (uint8_t)(crc >> 8);
    base32_encode(key, sizeof(key), identity->public_nkey);
    memcpy(identity->seed, line.ptr, SEED_CHARS);
}

void identity_file_read(struct identity_file *identity, struct slice text)
{
    memset(identity, 0, sizeof(*identity));
    for (text = slice_without_bom(text); text.len;) {
        struct slice line = slice_trim(slice_cut_line(&text));
        if (line.len == SEED_CHARS && slice_starts_with(line, S("SU")))
            read_seed(identity, line);
        else if (slice_starts_with(line, S("eyJ")) && line.len < sizeof(identity->jwt) && !identity->jwt[0])
            memcpy(identity->jwt, line.ptr, line.len);
    }
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The value is never quoted: it may be the secret itself, in place of its file. */
static bool read_file(const char *name, struct identity_file *identity, struct error *err)
{
    if (!variable(name))
        return true;
    char text[MAX_IDENTITY_FILE_BYTES];
    AUTO_CLOSE int fd = open(variable(name), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof(text));
    if (len < 0)
        return fail_errno(err, "cannot read the file that %s names", name);
    if (identity)
        identity_file_read(identity, slice_at(text, (size_t)len));
    explicit_bzero(text, (size_t)len);
    if (!identity || identity->seed[0])
        return true;
    error_set(err, "the file that %s names holds no intact seed of a user", name);
    return fail_hint(err, "a seed is a line of 58 characters that starts with SU");
}

static bool find_identity(struct credentials *found, struct error *err)
{
    found->user = variable("NATS_USER");
    found->password = variable("NATS_PASSWORD");
    found->token = variable("NATS_TOKEN");
    if (found->password && !found->user)
        return fail(err, "NATS_PASSWORD is set without NATS_USER");
    if (!!found->user + !!found->token + !!variable("NATS_CREDS") + !!variable("NATS_NKEY") > 1) {
        error_set(err, "more than one of NATS_USER, NATS_TOKEN, NATS_NKEY and NATS_CREDS is set");
        return fail_hint(err, "keep the one that the server expects");
    }
    if (!read_file("NATS_CREDS", &found->identity, err) || !read_file("NATS_NKEY", &found->identity, err))
        return false;
    if (!variable("NATS_CREDS") || found->identity.jwt[0])
        return true;
    error_set(err, "the file that NATS_CREDS names holds no JWT");
    return fail_hint(err, "name a file that holds only a seed in NATS_NKEY");
}

bool credentials_find(struct credentials *found, const struct stream_address *address, struct error *err)
{
    *found =
        (struct credentials){address->user, address->password, .ca_file = variable("NATS_CA"),
                             .certificate_file = variable("NATS_CERT"), .key_file = variable("NATS_KEY")};
    if (!address->user && !find_identity(found, err))
        return false;
    if (found->user && !found->password)
        found->token = found->user;
    if (!found->certificate_file != !found->key_file)
        return fail(err, "NATS_CERT and NATS_KEY must be set together");
    return read_file("NATS_CA", NULL, err) && read_file("NATS_CERT", NULL, err) &&
           read_file("NATS_KEY", NULL, err);
}

void credentials_wipe(struct credentials *found)
{
    explicit_bzero(found, sizeof(*found));
}
