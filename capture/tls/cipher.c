#include "capture/tls/cipher.h"

#include <openssl/core_names.h>
#include <openssl/kdf.h>
#include <openssl/ssl.h>

enum {
    TAG_BYTES = 16,
    BLOCK_BYTES = 16,
    SALT_BYTES = 4, /* RFC 5288, 3: the rest of a TLS 1.2 GCM nonce comes with each record */
    SEQ_BYTES = 8,
    PREFIX_BYTES = SEQ_BYTES + RECORD_HEADER_BYTES,
    MAX_KEY_BYTES = 32,
};

static const struct {
    int nid;
    enum cipher_mode mode;
} bulk_ciphers[] = {
    {NID_aes_128_gcm, MODE_GCM}, {NID_aes_256_gcm, MODE_GCM}, {NID_chacha20_poly1305, MODE_CHACHA},
    {NID_aes_128_cbc, MODE_CBC}, {NID_aes_256_cbc, MODE_CBC},
};

struct ciphers {
    SSL *catalogue; /* never connected: it only tells what a suite's number means */
    EVP_CIPHER *bulk[COUNT_OF(bulk_ciphers)];
    EVP_KDF *prf, *hkdf;
    EVP_MAC *hmac;
};

struct ciphers *ciphers_new(void)
{
    struct ciphers *ciphers = must_alloc(sizeof(*ciphers));
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    ciphers->catalogue = context ? SSL_new(context) : NULL;
    SSL_CTX_free(context);
    for (size_t i = 0; i < COUNT_OF(bulk_ciphers); i++)
        ciphers->bulk[i] = EVP_CIPHER_fetch(NULL, OBJ_nid2ln(bulk_ciphers[i].nid), NULL);
    ciphers->prf = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_TLS1_PRF, NULL);
    ciphers->hkdf = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_HKDF, NULL);
    ciphers->hmac = EVP_MAC_fetch(NULL, OSSL_MAC_NAME_HMAC, NULL);
    return ciphers;
}

void ciphers_free(struct ciphers *ciphers)
{
    if (!ciphers)
        return;
    SSL_free(ciphers->catalogue);
    for (size_t i = 0; i < COUNT_OF(bulk_ciphers); i++)
        EVP_CIPHER_free(ciphers->bulk[i]);
    EVP_KDF_free(ciphers->prf);
    EVP_KDF_free(ciphers->hkdf);
    EVP_MAC_free(ciphers->hmac);
    free(ciphers);
}

bool session_choose_suite(struct session *session, const struct ciphers *ciphers, uint16_t suite)
{
    if (!ciphers->catalogue || !ciphers->prf || !ciphers->hkdf || !ciphers->hmac)
        return false;
    const SSL_CIPHER *known =
        SSL_CIPHER_find(ciphers->catalogue, (uint8_t[]){(uint8_t)(suite >> 8), (uint8_t)suite});
    const EVP_MD *hash = known ? SSL_CIPHER_get_handshake_digest(known) : NULL;
    if (!hash || session->tls13 != (SSL_CIPHER_get_kx_nid(known) == NID_kx_any))
        return false;
    size_t row = 0;
    while (row < COUNT_OF(bulk_ciphers) && bulk_ciphers[row].nid != SSL_CIPHER_get_cipher_nid(known))
        row++;
    if (row == COUNT_OF(bulk_ciphers) || !ciphers->bulk[row])
        return false;
    session->ciphers = ciphers;
    session->cipher = ciphers->bulk[row];
    session->mode = bulk_ciphers[row].mode;
    /* RFC 5246, 5: the suites of older versions use SHA-256 too. */
    bool wide = EVP_MD_get_type(hash) == NID_sha384;
    session->hash = wide ? "SHA384" : "SHA256";
    session->secret_len = wide || !session->tls13 ? MAX_SECRET_BYTES : SHA256_DIGEST_LENGTH;
    const EVP_MD *mac =
        session->mode == MODE_CBC ? EVP_get_digestbynid(SSL_CIPHER_get_digest_nid(known)) : NULL;
    session->mac_hash = mac ? EVP_MD_get0_name(mac) : NULL;
    session->mac_len = mac ? (size_t)EVP_MD_get_size(mac) : 0;
    return mac || session->mode != MODE_CBC;
}

static size_t explicit_nonce_len(const struct session *session)
{
    return session->mode == MODE_GCM && !session->tls13 ? NONCE_BYTES - SALT_BYTES : 0;
}

size_t session_overhead(const struct session *session)
{
    if (session->mode == MODE_CBC)
        return RECORD_HEADER_BYTES + BLOCK_BYTES + session->mac_len + 1;
    return RECORD_HEADER_BYTES + explicit_nonce_len(session) + session->tls13 + TAG_BYTES;
}

/* OpenSSL takes inputs and outputs through the same pointer, so it is not const. */
static OSSL_PARAM input(const char *name, unsigned type, struct slice value)
{
    OSSL_PARAM param = {.key = name, .data_type = type, .data_size = value.len};
    memcpy(&param.data, &value.ptr, sizeof(param.data));
    return param;
}

#define text_input(name, text) input(name, OSSL_PARAM_UTF8_STRING, slice_of(text))
#define bytes_input(name, ptr, len) input(name, OSSL_PARAM_OCTET_STRING, slice_at(ptr, len))

static bool derive(EVP_KDF *kdf, const OSSL_PARAM *params, uint8_t *out, size_t len)
{
    EVP_KDF_CTX *context = EVP_KDF_CTX_new(kdf);
    bool done = context && EVP_KDF_derive(context, out, len, params) == 1;
    EVP_KDF_CTX_free(context);
    return done;
}

/* RFC 8446, 7.1, with an empty context. */
static bool expand_label(const struct session *session, const struct secret *secret, struct slice label,
                         uint8_t *out, size_t len)
{
    uint8_t info[32] = {0, (uint8_t)len, (uint8_t)label.len};
    memcpy(info + 3, label.ptr, label.len);
    const OSSL_PARAM params[] = {
        text_input(OSSL_KDF_PARAM_MODE, "EXPAND_ONLY"),
        text_input(OSSL_KDF_PARAM_DIGEST, session->hash),
        bytes_input(OSSL_KDF_PARAM_KEY, secret->bytes, secret->len),
        bytes_input(OSSL_KDF_PARAM_INFO, info, 3 + label.len + 1),
        OSSL_PARAM_END,
    };
    return derive(session->ciphers->hkdf, params, out, len);
}

static bool start_cipher(struct record_key *key, const struct session *session, const uint8_t *bytes)
{
    key->cipher = EVP_CIPHER_CTX_new();
    return key->cipher && EVP_DecryptInit_ex2(key->cipher, session->cipher, bytes, NULL, NULL) &&
           (session->mode != MODE_CBC || EVP_CIPHER_CTX_set_padding(key->cipher, 0));
}

static bool start_mac(struct record_key *key, const struct session *session, const uint8_t *bytes)
{
    const OSSL_PARAM params[] = {text_input(OSSL_MAC_PARAM_DIGEST, session->mac_hash), OSSL_PARAM_END};
    key->mac = EVP_MAC_CTX_new(session->ciphers->hmac);
    return key->mac && EVP_MAC_init(key->mac, bytes, session->mac_len, params);
}

static bool set_tls13(struct record_key *key, const struct session *session, uint8_t *block)
{
    size_t key_len = (size_t)EVP_CIPHER_get_key_length(session->cipher);
    return expand_label(session, &key->secret, S("tls13 key"), block, key_len) &&
           expand_label(session, &key->secret, S("tls13 iv"), key->iv, NONCE_BYTES) &&
           start_cipher(key, session, block);
}

/* RFC 5246, 6.3: the block holds two MAC keys, two keys and two IVs, each time the client's first. */
static bool set_tls12(struct record_key *key, const struct session *session, enum side side, uint8_t *block)
{
    size_t mac_len = session->mac_len, key_len = (size_t)EVP_CIPHER_get_key_length(session->cipher);
    size_t iv_len = session->mode == MODE_CBC ? 0 : NONCE_BYTES - explicit_nonce_len(session);
    const OSSL_PARAM params[] = {
        text_input(OSSL_KDF_PARAM_DIGEST, session->hash),
        bytes_input(OSSL_KDF_PARAM_SECRET, key->secret.bytes, key->secret.len),
        input(OSSL_KDF_PARAM_SEED, OSSL_PARAM_OCTET_STRING, S("key expansion")),
        bytes_input(OSSL_KDF_PARAM_SEED, session->randoms[SERVER], RANDOM_BYTES),
        bytes_input(OSSL_KDF_PARAM_SEED, session->randoms[CLIENT], RANDOM_BYTES),
        OSSL_PARAM_END,
    };
    if (!derive(session->ciphers->prf, params, block, 2 * (mac_len + key_len + iv_len)))
        return false;
    memcpy(key->iv, block + 2 * (mac_len + key_len) + side * iv_len, iv_len);
    return start_cipher(key, session, block + 2 * mac_len + side * key_len) &&
           (!mac_len || start_mac(key, session, block + side * mac_len));
}

bool record_key_set(struct record_key *key, const struct session *session, enum side side,
                    const struct secret *secret)
{
    uint8_t block[2 * (EVP_MAX_MD_SIZE + MAX_KEY_BYTES + NONCE_BYTES)];
    key->secret = *secret;
    bool done = session->tls13 ? set_tls13(key, session, block) : set_tls12(key, session, side, block);
    OPENSSL_cleanse(block, sizeof(block));
    if (!done)
        record_key_clear(key);
    return done;
}

bool record_key_follow(struct record_key *key, const struct session *session, const struct record_key *old)
{
    struct secret next = {.len = old->secret.len};
    bool done = expand_label(session, &old->secret, S("tls13 traffic upd"), next.bytes, next.len) &&
                record_key_set(key, session, CLIENT, &next);
    OPENSSL_cleanse(&next, sizeof(next));
    return done;
}

void record_key_clear(struct record_key *key)
{
    EVP_CIPHER_CTX_free(key->cipher);
    EVP_MAC_CTX_free(key->mac);
    explicit_bzero(key, sizeof(*key));
}

static const uint8_t *bytes_of(struct slice s)
{
    return (const uint8_t *)s.ptr;
}

/* What TLS 1.2 authenticates before the content: the number, then the header with another length. */
static void write_prefix(uint8_t prefix[PREFIX_BYTES], uint64_t seq, struct slice record, size_t len)
{
    for (size_t i = 0; i < SEQ_BYTES; i++)
        prefix[i] = (uint8_t)(seq >> 8 * (SEQ_BYTES - 1 - i));
    memcpy(prefix + SEQ_BYTES, record.ptr, RECORD_HEADER_BYTES - 2);
    prefix[PREFIX_BYTES - 2] = (uint8_t)(len >> 8);
    prefix[PREFIX_BYTES - 1] = (uint8_t)len;
}

static bool open_aead(const struct record_key *key, const struct session *session, uint64_t seq,
                      struct slice record, uint8_t *room, size_t *len)
{
    size_t start = RECORD_HEADER_BYTES + explicit_nonce_len(session), end = record.len - TAG_BYTES;
    struct slice explicit = slice_between(record, RECORD_HEADER_BYTES, start);
    struct slice sealed = slice_between(record, start, end);
    uint8_t prefix[PREFIX_BYTES], nonce[NONCE_BYTES], tag[TAG_BYTES];
    write_prefix(prefix, seq, record, sealed.len);
    memcpy(tag, record.ptr + end, TAG_BYTES);
    memcpy(nonce, key->iv, NONCE_BYTES);
    for (size_t i = 0; i < SEQ_BYTES; i++)
        nonce[SALT_BYTES + i] ^= explicit.len ? bytes_of(explicit)[i] : prefix[i];
    struct slice extra =
        session->tls13 ? slice_head(record, RECORD_HEADER_BYTES) : slice_at(prefix, PREFIX_BYTES);
    int written = 0;
    *len = sealed.len;
    return EVP_DecryptInit_ex2(key->cipher, NULL, NULL, nonce, NULL) &&
           EVP_DecryptUpdate(key->cipher, NULL, &written, bytes_of(extra), (int)extra.len) &&
           EVP_DecryptUpdate(key->cipher, room, &written, bytes_of(sealed), (int)sealed.len) &&
           EVP_CIPHER_CTX_ctrl(key->cipher, EVP_CTRL_AEAD_SET_TAG, TAG_BYTES, tag) > 0 &&
           EVP_DecryptFinal_ex(key->cipher, room + sealed.len, &written) > 0;
}

/* Whether `signed_bytes` ends in its MAC. We answer nobody, so the time that this takes tells nothing. */
static bool mac_fits(const struct record_key *key, const struct session *session, uint64_t seq,
                     struct slice record, struct slice signed_bytes)
{
    if (signed_bytes.len < session->mac_len)
        return false;
    size_t len = signed_bytes.len - session->mac_len, mac_len = 0;
    uint8_t prefix[PREFIX_BYTES], mac[EVP_MAX_MD_SIZE];
    write_prefix(prefix, seq, record, len);
    return EVP_MAC_init(key->mac, NULL, 0, NULL) && EVP_MAC_update(key->mac, prefix, PREFIX_BYTES) &&
           EVP_MAC_update(key->mac, bytes_of(signed_bytes), len) &&
           EVP_MAC_final(key->mac, mac, &mac_len, sizeof(mac)) &&
           slice_equal(slice_at(mac, mac_len), slice_from(signed_bytes, len));
}

/* `sealed` begins with its IV. */
static bool decrypt_and_unpad(const struct record_key *key, struct slice sealed, uint8_t *room, size_t *len)
{
    int written = 0;
    if (sealed.len <= BLOCK_BYTES || sealed.len % BLOCK_BYTES ||
        !EVP_DecryptInit_ex2(key->cipher, NULL, NULL, bytes_of(sealed), NULL) ||
        !EVP_DecryptUpdate(key->cipher, room, &written, bytes_of(sealed) + BLOCK_BYTES,
                           (int)sealed.len - BLOCK_BYTES) ||
        written == 0 || room[written - 1] >= written)
        return false;
    uint8_t padding = room[written - 1];
    *len = (size_t)(written - padding - 1);
    for (size_t i = 0; i < padding; i++)
        if (room[*len + i] != padding)
            return false;
    return true;
}

static bool open_cbc(const struct record_key *key, const struct session *session, uint64_t seq,
                     struct slice record, uint8_t *room, size_t *len)
{
    struct slice body = slice_from(record, RECORD_HEADER_BYTES);
    if (session->encrypt_then_mac) /* RFC 7366 */
        return mac_fits(key, session, seq, record, body) &&
               decrypt_and_unpad(key, slice_head(body, body.len - session->mac_len), room, len);
    if (!decrypt_and_unpad(key, body, room, len) ||
        !mac_fits(key, session, seq, record, slice_at(room, *len)))
        return false;
    *len -= session->mac_len;
    return true;
}

bool record_open(const struct record_key *key, const struct session *session, uint64_t seq,
                 struct slice record, uint8_t *room, struct content *content)
{
    size_t len = 0;
    if (record.len < session_overhead(session) ||
        !(session->mode == MODE_CBC ? open_cbc : open_aead)(key, session, seq, record, room, &len))
        return false;
    content->type = bytes_of(record)[0];
    if (session->tls13) /* RFC 8446, 5.2: the real type follows the content, and zeros may follow that */
        for (content->type = 0; len && !content->type;)
            content->type = room[--len];
    content->bytes = slice_at(room, len);
    return true;
}
