#include "capture/tls/secrets.h"

#include "core/base/arena.h"

#include <openssl/crypto.h>

enum { MIN_SECRET_BYTES = 32 };

struct logged_session {
    struct logged_session *newer;
    uint8_t random[RANDOM_BYTES];
    struct secret secrets[SECRET_KINDS];
    bool used;
};

static const struct slice labels[SECRET_KINDS] = {
    [SECRET_MASTER] = S_INIT("CLIENT_RANDOM"),
    [SECRET_EARLY] = S_INIT("CLIENT_EARLY_TRAFFIC_SECRET"),
    [SECRET_CLIENT_HANDSHAKE] = S_INIT("CLIENT_HANDSHAKE_TRAFFIC_SECRET"),
    [SECRET_SERVER_HANDSHAKE] = S_INIT("SERVER_HANDSHAKE_TRAFFIC_SECRET"),
    [SECRET_CLIENT_TRAFFIC] = S_INIT("CLIENT_TRAFFIC_SECRET_0"),
    [SECRET_SERVER_TRAFFIC] = S_INIT("SERVER_TRAFFIC_SECRET_0"),
};

static void forget_oldest(struct secrets *secrets)
{
    struct logged_session *session = secrets->oldest;
    secrets->oldest = session->newer;
    map_remove(&secrets->sessions, slice_at(session->random, RANDOM_BYTES));
    OPENSSL_cleanse(session, sizeof(*session));
    free(session);
}

static struct logged_session *session_for(struct secrets *secrets, const uint8_t random[RANDOM_BYTES])
{
    struct logged_session *session = map_get(&secrets->sessions, slice_at(random, RANDOM_BYTES));
    if (session)
        return session;
    if (secrets->sessions.count == (secrets->max_sessions ? secrets->max_sessions : MAX_LOGGED_SESSIONS)) {
        secrets->forgotten_unused += !secrets->oldest->used;
        forget_oldest(secrets);
    }
    session = must_alloc(sizeof(*session));
    memcpy(session->random, random, RANDOM_BYTES);
    *(secrets->oldest ? &secrets->newest->newer : &secrets->oldest) = session;
    secrets->newest = session;
    map_put(&secrets->sessions, slice_at(session->random, RANDOM_BYTES), session);
    return session;
}

/* NULs are what a writer leaves before its next line when its file was truncated under it. */
static struct slice cut_word(struct slice *rest)
{
    size_t start = 0;
    while (start < rest->len && (is_space(rest->ptr[start]) || !rest->ptr[start]))
        start++;
    size_t end = start;
    while (end < rest->len && !is_space(rest->ptr[end]))
        end++;
    struct slice word = slice_between(*rest, start, end);
    *rest = slice_from(*rest, end);
    return word;
}

static bool read_hex(struct slice digits, uint8_t *bytes, size_t len)
{
    if (digits.len != 2 * len)
        return false;
    for (size_t i = 0; i < len; i++) {
        int high = hex_value(digits.ptr[2 * i]), low = hex_value(digits.ptr[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}

static bool add_line(struct secrets *secrets, struct slice line)
{
    struct slice label = cut_word(&line), random_hex = cut_word(&line), secret_hex = cut_word(&line);
    size_t kind = 0;
    while (kind < SECRET_KINDS && !slice_equal_nocase(label, labels[kind]))
        kind++;
    uint8_t random[RANDOM_BYTES];
    if (kind == SECRET_KINDS || !read_hex(random_hex, random, RANDOM_BYTES))
        return false;
    bool is_short = kind != SECRET_MASTER && secret_hex.len / 2 == MIN_SECRET_BYTES;
    struct secret secret = {.len = is_short ? MIN_SECRET_BYTES : MAX_SECRET_BYTES};
    bool whole = read_hex(secret_hex, secret.bytes, secret.len);
    if (whole)
        session_for(secrets, random)->secrets[kind] = secret;
    OPENSSL_cleanse(&secret, sizeof(secret));
    return whole;
}

size_t secrets_add(struct secrets *secrets, struct slice text)
{
    size_t added = 0;
    while (text.len)
        added += add_line(secrets, slice_without_bom(slice_cut_line(&text)));
    return added;
}

const struct secret *secrets_find(struct secrets *secrets, const uint8_t random[RANDOM_BYTES],
                                  enum secret_kind kind, size_t len)
{
    struct logged_session *session = map_get(&secrets->sessions, slice_at(random, RANDOM_BYTES));
    if (!session || session->secrets[kind].len != len)
        return NULL;
    session->used = true;
    return &session->secrets[kind];
}

void secrets_free(struct secrets *secrets)
{
    while (secrets->oldest)
        forget_oldest(secrets);
    map_free(&secrets->sessions);
}
