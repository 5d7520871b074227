#include "core/store/nats/client.h"

#ifdef UNDERSTUDY_NATS

#include "core/base/clock.h"
#include "core/base/own.h"
#include "core/store/nats/credentials.h"

#include <inttypes.h>
#include <nats/nats.h>
#include <signal.h>
#include <stdio.h>

enum { CONNECT_MS = 2000, ANSWER_MS = 5000, GLANCE_MS = 50, MAX_DROPS = 3, SLOWEST_BYTES_PER_MS = 64 };

struct session {
    natsConnection *nats;
    natsInbox *inbox;
    natsSubscription *answers;
    natsMsg *last_answer;
    bool was_dropped; /* by the server, just after a handshake of TLS */
};

bool client_is_possible(UNUSED const struct stream_address *address, UNUSED struct error *err)
{
    return true;
}

/* The library would print these. We ask for the last one when it matters. */
static void ignore_error(UNUSED natsConnection *nats, UNUSED natsSubscription *subscription,
                         UNUSED natsStatus status, UNUSED void *user)
{
}

static natsStatus give_jwt(char **jwt, UNUSED char **complaint, void *identity)
{
    *jwt = strdup(((const struct identity_file *)identity)->jwt);
    return *jwt ? NATS_OK : NATS_NO_MEMORY;
}

static natsStatus sign(UNUSED char **complaint, unsigned char **signature, int *len, const char *nonce,
                       void *identity)
{
    return nats_Sign(((const struct identity_file *)identity)->seed, nonce, signature, len);
}

/* The library calls back only while it connects, which is as long as `with` lasts. */
static natsStatus set_identity(natsOptions *options, struct credentials *with)
{
    struct identity_file *identity = &with->identity;
    if (identity->jwt[0])
        return natsOptions_SetUserCredentialsCallbacks(options, give_jwt, identity, sign, identity);
    if (identity->seed[0])
        return natsOptions_SetNKey(options, identity->public_nkey, sign, identity);
    if (with->password)
        return natsOptions_SetUserInfo(options, with->user, with->password);
    return with->token ? natsOptions_SetToken(options, with->token) : NATS_OK;
}

static bool set_tls(natsOptions *options, const struct stream_address *address,
                    const struct credentials *with, struct error *err)
{
    if (!address->wants_tls && !with->ca_file && !with->certificate_file)
        return true;
    if (natsOptions_SetSecure(options, true) != NATS_OK ||
        natsOptions_SetExpectedHostname(options, address->host) != NATS_OK)
        return fail(err, "the NATS library cannot use TLS");
    if (with->ca_file && natsOptions_LoadCATrustedCertificates(options, with->ca_file) != NATS_OK)
        return fail(err, "NATS_CA names %s, which holds no certificate in PEM form", with->ca_file);
    if (with->certificate_file &&
        natsOptions_LoadCertificatesChain(options, with->certificate_file, with->key_file) != NATS_OK)
        return fail(err, "NATS_CERT and NATS_KEY do not name a certificate and its key in PEM form");
    return true;
}

static bool set_options(natsOptions *options, const struct stream_address *address, struct credentials *with,
                        struct error *err)
{
    if (!credentials_find(with, address, err) || !set_tls(options, address, with, err))
        return false;
    bool is_refused =
        natsOptions_SetURL(options, address->server) || natsOptions_SetName(options, "understudy") ||
        natsOptions_SetAllowReconnect(options, false) || natsOptions_SetTimeout(options, CONNECT_MS) ||
        natsOptions_SetWriteDeadline(options, ANSWER_MS) || natsOptions_SetSendAsap(options, true) ||
        natsOptions_SetIgnoreDiscoveredServers(options, true) ||
        natsOptions_SetErrorHandler(options, ignore_error, NULL) || set_identity(options, with);
    return !is_refused || fail(err, "the NATS library refuses the settings for %s", address->url);
}

/* The library's text for this thread's last error, without its place in the source.  */
static struct slice last_error(void)
{
    struct slice text = slice_of(nats_GetLastError(NULL));
    size_t place = slice_find(text, S("): "));
    return place == NOT_FOUND ? text : slice_from(text, place + 3);
}

static bool mentions(struct slice text, const char *word)
{
    return slice_find_nocase(text, slice_of(word)) != NOT_FOUND;
}

static bool explain_failure_to_connect(const struct stream_address *address, natsStatus status,
                                       struct error *err)
{
    struct slice detail = last_error();
    if (status == NATS_CONNECTION_AUTH_FAILED || mentions(detail, "authorization violation") ||
        mentions(detail, "authentication expired") || mentions(detail, "authentication revoked")) {
        error_set(err, "the server of %s refuses the credentials, or needs some", address->url);
        return fail_hint(err, "check NATS_USER and NATS_PASSWORD, NATS_TOKEN, NATS_NKEY or NATS_CREDS");
    }
    if (status == NATS_SECURE_CONNECTION_WANTED || status == NATS_SECURE_CONNECTION_REQUIRED) {
        bool is_wanted = status == NATS_SECURE_CONNECTION_WANTED;
        error_set(err, "the server of %s %s TLS", address->url, is_wanted ? "does not offer" : "requires");
        return fail_hint(err, is_wanted ? "turn it on there, or use nats:// without NATS_CA and NATS_CERT"
                                        : "start the URL with tls://");
    }
    if (mentions(detail, "certificate") || mentions(detail, "unknown ca") || mentions(detail, "mismatch")) {
        error_set(err, "TLS to %s fails: %.*s", address->url, FMT(detail));
        return fail_hint(
            err, "NATS_CA names the server's authority, and NATS_CERT and NATS_KEY our own certificate");
    }
    error_set(err, "cannot reach %s: %.*s", address->url,
              FMT(status == NATS_SSL_ERROR ? detail : slice_of(natsStatus_GetText(status))));
    error_hint(err, "check that nats-server runs there, with JetStream (-js)");
    return fail_for_now(err);
}

static bool begin_session(struct client *c, struct error *err)
{
    natsOptions *options = NULL;
    if (natsOptions_Create(&options) != NATS_OK)
        return fail(err, "the NATS library cannot start") || fail_for_now(err);
    struct session *s = c->session;
    AUTO(credentials_wipe) struct credentials with = {0};
    bool is_set = set_options(options, c->address, &with, err);
    struct own_dialing dialing;
    own_dialing_begin(&dialing, (uint16_t)c->address->port);
    natsStatus status = is_set ? natsConnection_Connect(&s->nats, options) : NATS_ERR;
    own_dialing_end(&dialing);
    if (status == NATS_OK)
        status = natsInbox_Create(&s->inbox);
    if (status == NATS_OK)
        status = natsConnection_SubscribeSync(&s->answers, s->nats, s->inbox);
    if (is_set && status != NATS_OK) {
        explain_failure_to_connect(c->address, status, err);
        s->was_dropped = err->machine && (c->address->wants_tls || with.ca_file) &&
                         (status == NATS_PROTOCOL_ERROR || mentions(last_error(), "SSL_read") ||
                          mentions(last_error(), "SSL_write"));
    }
    natsOptions_Destroy(options);
    return status == NATS_OK;
}

bool client_is_open(const struct client *c)
{
    return c->session && !natsConnection_IsClosed(c->session->nats);
}

static bool try_to_open(struct client *c, bool *was_dropped, struct error *err)
{
    client_close(c);
    c->session = must_alloc(sizeof(*c->session));
    /* The library starts threads, which must take no signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_begun = begin_session(c, err);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    *was_dropped = c->session->was_dropped;
    if (!has_begun)
        client_close(c);
    return has_begun;
}

/*
 * Under TLS 1.3 a server refuses our certificate only after the handshake, and the library loses the reason.
 * Unlike a server that is just stopping, it does so every time.
 */
bool client_open(struct client *c, struct error *err)
{
    bool was_dropped = true;
    for (int tries = 0; was_dropped && tries < MAX_DROPS; tries++)
        if (client_is_open(c) || try_to_open(c, &was_dropped, err))
            return true;
    if (!was_dropped)
        return false;
    error_set(err, "TLS to %s fails: the server hangs up after the handshake", c->address->url);
    return fail_hint(err, "it may want a certificate that it trusts, in NATS_CERT and NATS_KEY");
}

void client_close(struct client *c)
{
    struct session *s = TAKE(c->session);
    if (!s)
        return;
    natsMsg_Destroy(s->last_answer);
    natsConnection_Close(s->nats);
    natsSubscription_Destroy(s->answers);
    natsInbox_Destroy(s->inbox);
    natsConnection_Destroy(s->nats);
    free(s);
}

size_t client_max_payload(const struct client *c)
{
    return (size_t)natsConnection_GetMaxPayload(c->session->nats);
}

static natsStatus send_request(struct client *c, struct request request)
{
    natsMsg *message = NULL;
    char previous[24];
    snprintf(previous, sizeof(previous), "%" PRIu64, request.previous);
    natsStatus status =
        natsMsg_Create(&message, request.subject, c->session->inbox, request.data.ptr, (int)request.data.len);
    if (status == NATS_OK && request.id)
        status = natsMsgHeader_Set(message, HEADER_ID, request.id);
    if (status == NATS_OK && request.id)
        status = natsMsgHeader_Set(message, "Nats-Expected-Stream", c->address->name);
    if (status == NATS_OK && request.previous)
        status = natsMsgHeader_Set(message, HEADER_PREVIOUS, previous);
    if (status == NATS_OK)
        status = natsConnection_PublishMsg(c->session->nats, message);
    natsMsg_Destroy(message);
    return status;
}

/* A server that forbids a subject says so aside, and never answers. */
static natsStatus await_answer(struct client *c, int64_t wait_ns)
{
    struct session *s = c->session;
    int64_t deadline_ns = clock_monotonic_ns() + wait_ns;
    for (;;) {
        natsStatus status = natsSubscription_NextMsg(&s->last_answer, s->answers, GLANCE_MS);
        if (status != NATS_TIMEOUT)
            return status;
        const char *text;
        if (natsConnection_GetLastError(s->nats, &text) == NATS_NOT_PERMITTED)
            return NATS_NOT_PERMITTED;
        if (clock_monotonic_ns() > deadline_ns || (c->is_cancelled && *c->is_cancelled))
            return NATS_TIMEOUT;
    }
}

static struct slice header_of(natsMsg *message, const char *name)
{
    const char *value = NULL;
    return natsMsgHeader_Get(message, name, &value) == NATS_OK ? slice_of(value) : S("");
}

static struct answer answer_of(natsMsg *message)
{
    struct answer answer = {.data =
                                slice_at(natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)),
                            .reply_to = slice_of(natsMsg_GetReply(message)),
                            .id = header_of(message, HEADER_ID),
                            .previous = header_of(message, HEADER_PREVIOUS)};
    uint64_t status;
    if (answer.reply_to.len == 0 && slice_to_u64(slice_head(header_of(message, "Status"), 3), &status))
        answer.status = (int)status;
    return answer;
}

void client_tell(struct client *c, const char *subject, struct slice data)
{
    natsConnection_Publish(c->session->nats, subject, data.ptr, (int)data.len);
}

bool client_ask(struct client *c, struct request request, struct answer *answer, struct error *err)
{
    if (!client_open(c, err))
        return false;
    natsMsg_Destroy(TAKE(c->session->last_answer));
    int64_t wait_ms = ANSWER_MS + (int64_t)request.data.len / SLOWEST_BYTES_PER_MS;
    natsStatus status = send_request(c, request);
    if (status == NATS_OK)
        status = await_answer(c, wait_ms * NS_PER_MS + request.extra_wait_ns);
    if (status == NATS_OK || status == NATS_NO_RESPONDERS) {
        *answer =
            status == NATS_OK ? answer_of(c->session->last_answer) : (struct answer){STATUS_NO_RESPONDERS};
        return true;
    }
    client_close(c);
    if (status == NATS_NOT_PERMITTED) {
        error_set(err, "the server of %s does not permit this user to ask on %s", c->address->url,
                  request.subject);
        return fail_hint(
            err, "let it publish there and subscribe to _INBOX.>; docs/nats.md lists the permissions");
    }
    error_set(err, "the server of %s %s", c->address->url,
              status == NATS_TIMEOUT ? "does not answer" : "has gone away");
    return fail_for_now(err);
}

#endif
