#include "redact/memo.h"

#include <sys/random.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static uint8_t secret[XXH3_SECRET_DEFAULT_SIZE];

__attribute__((constructor)) static void draw_secret(void)
{
    if (getrandom(secret, sizeof(secret), GRND_NONBLOCK) != sizeof(secret))
        XXH3_generateSecret_fromSeed(secret, (uintptr_t)secret);
}

struct fingerprint fingerprint_of(struct slice text, unsigned question)
{
    XXH128_hash_t hash = XXH3_128bits_withSecret(text.ptr, text.len, secret, sizeof(secret));
    uint64_t twist = question * UINT64_C(0x9E3779B97F4A7C15);
    return (struct fingerprint){hash.low64 + twist, hash.high64 + twist};
}
