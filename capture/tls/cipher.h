/* Cipher suites, their key schedules, and the opening of one record. */
#pragma once

#include "capture/stream/stream.h"
#include "capture/tls/secrets.h"

#include <openssl/types.h>

enum { RECORD_HEADER_BYTES = 5, MAX_RECORD_BYTES = RECORD_HEADER_BYTES + 16384 + 2048, NONCE_BYTES = 12 };

enum content_type { CHANGE_CIPHER_SPEC = 20, ALERT, HANDSHAKE, APPLICATION_DATA };

/* OpenSSL's algorithms, fetched once. */
struct ciphers;

struct ciphers *ciphers_new(void);
void ciphers_free(struct ciphers *ciphers);

enum cipher_mode { MODE_GCM, MODE_CHACHA, MODE_CBC };

/* What two hellos agreed on. */
struct session {
    uint8_t randoms[2][RANDOM_BYTES]; /* by side */
    bool tls13, encrypt_then_mac, deflates;
    /* The rest is set by session_choose_suite(). */
    const struct ciphers *ciphers;
    const EVP_CIPHER *cipher;
    enum cipher_mode mode;
    const char *hash, *mac_hash; /* of the key schedule, and of a CBC record */
    size_t secret_len, mac_len;
};

/* False if it is not one that we read. */
bool session_choose_suite(struct session *session, const struct ciphers *ciphers, uint16_t suite);
/* The fewest bytes that a record adds to its content, with its header. */
size_t session_overhead(const struct session *session);

/* Opens the records of one side under one secret. A zeroed one is unset. */
struct record_key {
    EVP_CIPHER_CTX *cipher;
    EVP_MAC_CTX *mac;
    uint8_t iv[NONCE_BYTES];
    struct secret secret;
};

/* `key` is unset before, and stays so if OpenSSL refuses. */
bool record_key_set(struct record_key *key, const struct session *session, enum side side,
                    const struct secret *secret);
/* The same for the key that follows `old` at a KeyUpdate. */
bool record_key_follow(struct record_key *key, const struct session *session, const struct record_key *old);
void record_key_clear(struct record_key *key);

struct content {
    uint8_t type;
    struct slice bytes;
};

/* False unless the record, header and all, is authentic as number `seq`. `room` is as long as the record. */
bool record_open(const struct record_key *key, const struct session *session, uint64_t seq,
                 struct slice record, uint8_t *room, struct content *content);
