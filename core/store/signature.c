#include "core/store/signature.h"

#include <openssl/err.h>
#include <openssl/evp.h>

/* Its skippable-frame magic, its length and a tag. */
#define FRAME_START S("\x5e\x2a\x4d\x18\x64\0\0\0USSG")
/* So that nothing else which the key has signed can pass for a fixture. */
#define DOMAIN "understudy fixture signature 1\n"

struct signed_text {
    char domain[sizeof(DOMAIN) - 1];
    uint8_t hash[HASH_BYTES];
};

static struct signed_text signed_text_for(const uint8_t hash[HASH_BYTES])
{
    struct signed_text text;
    memcpy(text.domain, DOMAIN, sizeof(text.domain));
    memcpy(text.hash, hash, HASH_BYTES);
    return text;
}

bool signature_make(EVP_PKEY *key, const uint8_t hash[HASH_BYTES], struct signature *s)
{
    struct signed_text text = signed_text_for(hash);
    size_t key_len = PUBLIC_KEY_BYTES, value_len = SIGNATURE_BYTES;
    EVP_MD_CTX *signer = EVP_MD_CTX_new();
    bool made = signer && EVP_PKEY_get_raw_public_key(key, s->public_key, &key_len) == 1 &&
                EVP_DigestSignInit(signer, NULL, NULL, NULL, key) == 1 &&
                EVP_DigestSign(signer, s->value, &value_len, (const uint8_t *)&text, sizeof(text)) == 1;
    EVP_MD_CTX_free(signer);
    return made;
}

bool signature_holds(const struct signature *s, const uint8_t hash[HASH_BYTES])
{
    struct signed_text text = signed_text_for(hash);
    EVP_PKEY *key = EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, s->public_key, PUBLIC_KEY_BYTES);
    EVP_MD_CTX *verifier = EVP_MD_CTX_new();
    bool holds =
        key && verifier && EVP_DigestVerifyInit(verifier, NULL, NULL, NULL, key) == 1 &&
        EVP_DigestVerify(verifier, s->value, SIGNATURE_BYTES, (const uint8_t *)&text, sizeof(text)) == 1;
    EVP_MD_CTX_free(verifier);
    EVP_PKEY_free(key);
    ERR_clear_error();
    return holds;
}

bool signature_parse(struct slice frame, struct signature *s)
{
    if (frame.len != FRAME_START.len + sizeof(*s) || !slice_starts_with(frame, FRAME_START))
        return false;
    memcpy(s, frame.ptr + FRAME_START.len, sizeof(*s));
    return true;
}

struct link signature_write_tail(struct buffer *out, const struct signature *s, const struct link *last)
{
    AUTO_BUFFER struct buffer piece = {0};
    buffer_add(&piece, FRAME_START);
    buffer_add(&piece, slice_at(s, sizeof(*s)));
    /* Every reader builds the tail again, so it has no flag that the first ones did not know. */
    struct link plain = *last;
    plain.redacted = false;
    struct link link = link_append(&piece, &plain, last->cases, false);
    buffer_add(out, buffer_slice(&piece));

    /* Readers find the index through the seal, so the seal must follow a part of it. */
    piece.len = 0;
    index_write_part(&piece, (struct extent){last->offset, last->frame_len}, S(""));
    struct link seal = link_append(&piece, &link, last->cases, true);
    buffer_add(out, buffer_slice(&piece));
    return seal;
}
