#include "core/store/digest.h"

#include "core/base/attributes.h"

#include <openssl/evp.h>

void digest_add(struct digest *d, struct slice bytes)
{
    if (!d->state && (!(d->state = EVP_MD_CTX_new()) || !EVP_DigestInit_ex(d->state, EVP_sha256(), NULL)))
        abort();
    if (!EVP_DigestUpdate(d->state, bytes.ptr, bytes.len))
        abort();
}

void digest_finish(struct digest *d, uint8_t hash[HASH_BYTES])
{
    digest_add(d, S(""));
    if (!EVP_DigestFinal_ex(d->state, hash, NULL))
        abort();
    digest_free(d);
}

void digest_free(struct digest *d)
{
    EVP_MD_CTX_free(TAKE(d->state));
}
