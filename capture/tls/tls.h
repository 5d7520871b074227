/*
 * Reads TLS 1.2 and 1.3 with the secrets that one of its ends has logged. This is what all connections
 * share: the secrets, the ciphers, and the account of what stayed unread. It does no I/O and reads no clock.
 */
#pragma once

#include "capture/stream/stream.h"

struct tls;

struct tls *tls_new(struct tally *tally);
/* Before the first secret. Past it, the oldest are forgotten. */
void tls_limit_secrets(struct tls *tls, size_t bytes);
size_t tls_secrets_bytes(const struct tls *tls);
/* Wipes the secrets. Release its streams first. */
void tls_free(struct tls *tls);

/* Takes lines of a key log. Returns how many held a secret. */
size_t tls_add_secrets(struct tls *tls, struct slice text);

/*
 * Called when a record that was captured at `needed_ns` finds no secret. It may add some, and take its time.
 * It is called again for as long as it returns true and the secret is missing.
 */
typedef bool tls_miss_handler(void *user, int64_t needed_ns);
void tls_on_miss(struct tls *tls, tls_miss_handler *handler, void *user);

/* A stream that decrypts records and sniffs what they hold. Copies `context`. */
struct stream *stream_tls(const struct stream_context *context);

/* The connections to one server that were not read, or not all of them, for one reason. */
struct undecrypted {
    struct slice server; /* its name, or else its address and port; printable ASCII */
    /* `name` is that of the tally that sums this reason, and `value` counts the connections. */
    struct counter reason;
};

struct undecrypted_list {
    const struct undecrypted *items;
    size_t count;
};

/* In the order first seen. Valid until the next packet. */
struct undecrypted_list tls_undecrypted(const struct tls *tls);
