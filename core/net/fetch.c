#include "core/base/clock.h"
#include "core/net/link.h"
#include "core/net/net.h"
#include "core/wire/http1.h"
#include "core/wire/http1_write.h"

struct fetch {
    struct link *link; /* NULL once closed */
    struct http1_reader *reader;
    struct arena arena;
    struct message *response;
    int64_t heard_ns;
    bool is_head, done, finished;
};

static enum http1_sequel on_head(void *user, struct message *response UNUSED)
{
    const struct fetch *fetch = user;
    return fetch->is_head ? HTTP1_NO_BODY : HTTP1_AS_FRAMED;
}

static void on_message(void *user, struct message *response, struct arena *arena)
{
    struct fetch *fetch = user;
    if (fetch->done || response->status < 200)
        return;
    arena_absorb(&fetch->arena, arena);
    fetch->response = response;
    fetch->done = true;
}

static void on_skipped(void *user, size_t len UNUSED)
{
    struct fetch *fetch = user;
    fetch->done = true;
}

static void on_bytes(void *user, struct slice bytes)
{
    struct fetch *fetch = user;
    fetch->heard_ns = clock_monotonic_ns();
    if (!fetch->done)
        http1_feed(fetch->reader, bytes, clock_wall_ns());
}

static void on_end(void *user, bool orderly)
{
    struct fetch *fetch = user;
    if (!fetch->done)
        http1_end(fetch->reader, orderly, clock_wall_ns());
    fetch->done = true;
}

/* Whichever comes last, the link's closing or fetch_finish(), frees. */
static void on_closed(void *user)
{
    struct fetch *fetch = user;
    fetch->link = NULL;
    fetch->done = true;
    if (!fetch->finished)
        return;
    http1_reader_free(fetch->reader);
    free(fetch);
}

struct fetch *fetch_start(uv_loop_t *loop, int fd, const struct message *request)
{
    static const struct http1_events http1_events = {on_head, on_message, on_skipped};
    static const struct link_events link_events = {on_bytes, on_end, on_closed};
    struct fetch *fetch = must_alloc(sizeof(*fetch));
    fetch->is_head = slice_equal(request->method, S("HEAD"));
    fetch->reader = http1_reader_new(HTTP1_RESPONSES, &http1_events, fetch);
    fetch->link = link_open(loop, fd, &link_events, fetch);
    AUTO_BUFFER struct buffer bytes = {0};
    http1_write_request(&bytes, request);
    link_write(fetch->link, buffer_slice(&bytes));
    return fetch;
}

bool fetch_is_done(const struct fetch *fetch)
{
    return fetch->done;
}

int64_t fetch_heard_ns(const struct fetch *fetch)
{
    return fetch->heard_ns;
}

struct message *fetch_finish(struct fetch *fetch, struct arena *arena)
{
    on_end(fetch, false);
    struct message *response = fetch->response;
    arena_absorb(arena, &fetch->arena);
    fetch->finished = true;
    if (fetch->link)
        link_close(fetch->link);
    else
        on_closed(fetch);
    return response;
}
