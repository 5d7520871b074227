#include "core/net/net.h"
#include "core/net/session.h"
#include "core/net/tls.h"
#include "core/wire/url.h"

struct fetch {
    uv_loop_t *loop;
    struct fetch_options options;
    const struct message *request;
    struct link *link;       /* NULL once closed */
    struct session *session; /* NULL until TLS is up */
    struct arena arena;
    struct message *response;
    bool done, finished;
};

static void mark_done(struct fetch *fetch)
{
    if (!fetch->done && fetch->options.on_done)
        fetch->options.on_done(fetch->options.user);
    fetch->done = true;
}

static void on_piece(void *user, const struct message *head, struct slice bytes)
{
    struct fetch *fetch = user;
    if (fetch->options.on_piece)
        fetch->options.on_piece(fetch->options.user, head, bytes);
}

static void on_head(void *user UNUSED, struct dialogue *d UNUSED)
{
}

static void on_heard(void *user, struct dialogue *d)
{
    struct fetch *fetch = user;
    if (d->heard_all)
        mark_done(fetch);
}

static void on_over(void *user, struct dialogue *d)
{
    struct fetch *fetch = user;
    arena_absorb(&fetch->arena, &d->arena);
    /* A head that broke off may have been an interim one. */
    fetch->response = d->heard_ns && d->heard && d->heard->status ? d->heard : NULL;
    mark_done(fetch);
}

static void on_foreign(void *user)
{
    struct fetch *fetch = user;
    mark_done(fetch);
}

static void ask(struct fetch *fetch, bool http2)
{
    static const struct session_events events = {on_head, on_heard, on_over, on_foreign,
                                                 .on_piece = on_piece};
    struct session_setup setup = {fetch->loop, fetch->link, &events, fetch,
                                  .patience_ns = fetch->options.patience_ns};
    fetch->options.http2 = http2;
    fetch->session = (http2 ? session_http2 : session_http1)(&setup);
    session_ask(fetch->session, fetch->request);
}

static void on_secured(void *user)
{
    struct fetch *fetch = user;
    ask(fetch, tls_chose_http2(link_tls(fetch->link)));
}

static void on_bytes(void *user, struct slice bytes)
{
    struct fetch *fetch = user;
    session_feed(fetch->session, bytes);
}

static void on_end(void *user, bool orderly)
{
    struct fetch *fetch = user;
    if (fetch->session)
        session_end(fetch->session, orderly);
    mark_done(fetch);
}

/* Whichever comes last, the link's closing or fetch_finish(), frees. */
static void on_closed(void *user)
{
    struct fetch *fetch = user;
    fetch->link = NULL;
    if (fetch->session)
        fetch->session->setup.link = NULL;
    on_end(fetch, false);
    if (fetch->finished)
        free(fetch);
}

struct fetch *fetch_start(uv_loop_t *loop, int fd, const struct message *request,
                          struct fetch_options options)
{
    static const struct link_events events = {on_bytes, on_end, on_closed, on_secured};
    struct fetch *fetch = must_alloc(sizeof(*fetch));
    *fetch = (struct fetch){loop, options, request, link_open(loop, fd, &events, fetch)};
    if (options.tls) {
        struct slice host = arena_copy(&fetch->arena, host_without_port(request->host));
        SSL *ssl = options.verified_name ? tls_verifying_client_new(options.verified_name)
                                         : tls_client_new(host.ptr, options.http2);
        link_start_tls(fetch->link, ssl, S(""));
    } else {
        ask(fetch, options.http2);
    }
    return fetch;
}

bool fetch_is_done(const struct fetch *fetch)
{
    return fetch->done;
}

bool fetch_was_misheard(const struct fetch *fetch)
{
    return fetch->done && (!fetch->session || (fetch->options.http2 && !fetch->session->understood));
}

int64_t fetch_silent_since_ns(const struct fetch *fetch)
{
    const struct dialogue *d = fetch->session ? TAILQ_FIRST(&fetch->session->dialogues) : NULL;
    if (!d || !d->said_all || !d->heard_ns)
        return 0;
    return d->heard_ns > d->said_ns ? d->heard_ns : d->said_ns;
}

struct message *fetch_finish(struct fetch *fetch, struct arena *arena)
{
    fetch->options.on_done = NULL;
    on_end(fetch, false);
    session_free(TAKE(fetch->session));
    struct message *response = fetch->response;
    arena_absorb(arena, &fetch->arena);
    fetch->finished = true;
    if (fetch->link)
        link_close(fetch->link);
    else
        free(fetch);
    return response;
}
