#include "capture/mirror/mirror.h"

#include "core/base/allowance.h"
#include "core/base/clock.h"
#include "core/base/thread.h"
#include "core/net/listener.h"
#include "core/net/net.h"
#include "core/wire/url.h"

#include <errno.h>

// clang-format off
#define MIRROR_COUNTERS(X) \
    X(connections, "connections were accepted", NULL) \
    X(connections_refused, "connections were closed because they did not speak plain HTTP", \
      "have the proxy mirror over HTTP/1 or h2c, without TLS") \
    X(connections_shed, "connections were closed because the requests still arriving had filled the memory", \
      "raise --max-memory, or keep bulk transfers out of the mirror") \
    X(accept_pauses, "times no connection could be accepted, for lack of descriptors or memory", \
      "raise the limit on open files, or have the proxy keep its connections alive") \
    X(exchanges, "requests were mirrored", NULL) \
    X(requests_shed, "requests were answered and dropped, because too many were waiting", \
      "raise --max-memory, or mirror a smaller share") \
    X(messages_unfinished, "requests were cut off", NULL) \
    X(bodies_omitted, "bodies were omitted for being over 64 MiB, or in an unknown or broken coding", \
      "keep bulk transfers out of the mirror")
// clang-format on

#define MIRROR_ID(name, meaning, fix) MIRROR_##name,
#define MIRROR_ROW(name, meaning, fix) {#name, meaning, fix, 0},
#define counted(mirror, name) ((mirror)->values[MIRROR_##name])

enum { MIRROR_COUNTERS(MIRROR_ID) MIRROR_COUNTER_COUNT };

struct mirror {
    struct arena arena;
    struct listener *listener;
    size_t max_waiting_bytes, max_arriving_bytes, work_bytes;
    pthread_t thread;
    bool running;
    struct counter counters[MIRROR_COUNTER_COUNT];
    /* The thread's, while it runs. */
    uv_loop_t loop;
    uv_async_t stop;
    struct server *server;
    _Atomic uint64_t values[MIRROR_COUNTER_COUNT]; /* which the owner reads meanwhile */
    /* Shared, under the lock. Waiting exchanges are linked by their `owner_data`. */
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    struct exchange *oldest, *newest;
    size_t waiting_bytes;
    int64_t lost_from_ns, lost_until_ns;
};

/* Envoy marks a copy as "shop.test-shadow:8080", and its early releases as "shop.test:8080-shadow". */
static struct slice without_shadow(struct arena *arena, struct slice host)
{
    struct slice suffix = S("-shadow"), name = host_without_port(host);
    if (slice_ends_with(host, suffix))
        return slice_head(host, host.len - suffix.len);
    if (!slice_ends_with(name, suffix))
        return host;
    return arena_printf(arena, "%.*s%.*s", FMT(slice_head(name, name.len - suffix.len)),
                        FMT(slice_from(host, name.len)));
}

static bool enqueue(struct mirror *m, struct exchange *exchange)
{
    pthread_mutex_lock(&m->lock);
    bool fits = m->waiting_bytes < m->max_waiting_bytes;
    if (fits) {
        if (m->oldest)
            m->newest->owner_data = exchange;
        else
            m->oldest = exchange;
        m->newest = exchange;
        m->waiting_bytes += exchange->arena.held_bytes;
        pthread_cond_signal(&m->arrived);
    } else {
        m->lost_until_ns = clock_wall_ns();
        m->lost_from_ns = m->lost_from_ns ? m->lost_from_ns : exchange->request->started_ns;
    }
    pthread_mutex_unlock(&m->lock);
    return fits;
}

/* It takes no turns with other threads, since the proxy must never wait. */
static void begin_work(const struct mirror *m)
{
    allowance_set(m->work_bytes, m->work_bytes);
}

static const struct message *on_request(void *user, struct message *sent, struct arena *arena UNUSED)
{
    static const struct message no_content = {.status = 204};
    struct mirror *m = user;
    /* The client is the proxy. A serial number in its place keeps apart turns that share a time. */
    struct endpoint client = {.port = (uint16_t)++counted(m, exchanges)};
    struct exchange *exchange = exchange_new(client, (struct endpoint){.port = m->listener->port});
    /* A copy, because the server still reads the request after the other thread may have freed ours. */
    struct message *request = exchange->request = message_copy(&exchange->arena, sent);
    request->host = without_shadow(&exchange->arena, request->host);
    EACH (header, request->headers)
        if (slice_equal_nocase(header->name, S("host")))
            header->value = without_shadow(&exchange->arena, header->value);
    counted(m, messages_unfinished) += request->unfinished;
    counted(m, bodies_omitted) += request->omitted.len > 0;
    if (!enqueue(m, exchange)) {
        counted(m, requests_shed)++;
        exchange_free(exchange);
    }
    begin_work(m);
    return &no_content;
}

static void on_shed(void *user)
{
    struct mirror *m = user;
    counted(m, connections_shed)++;
    pthread_mutex_lock(&m->lock);
    m->lost_until_ns = clock_wall_ns();
    m->lost_from_ns = m->lost_from_ns ? m->lost_from_ns : m->lost_until_ns;
    pthread_mutex_unlock(&m->lock);
}

static void on_refused(void *user, struct slice address UNUSED, const char *what UNUSED)
{
    struct mirror *m = user;
    counted(m, connections_refused)++;
}

static void on_connection(void *user, const struct listener *listener, int fd)
{
    struct mirror *m = user;
    counted(m, connections)++;
    counted(m, accept_pauses) = listener->pauses;
    server_accept(m->server, fd, listener->host, listener->port);
}

static void on_stop(uv_async_t *async)
{
    struct mirror *m = async->loop->data;
    server_free(m->server);
    counted(m, accept_pauses) = m->listener->pauses;
    listener_close(m->listener);
    uv_close((uv_handle_t *)&m->stop, NULL);
}

static void *serve(void *user)
{
    struct mirror *m = user;
    begin_work(m);
    uv_run(&m->loop, UV_RUN_DEFAULT);
    uv_loop_close(&m->loop);
    return NULL;
}

bool mirror_serve(struct mirror *m, struct error *err)
{
    if (m->running)
        return true;
    static const struct server_events events = {
        .on_request = on_request, .on_refused = on_refused, .on_shed = on_shed};
    errno = -uv_loop_init(&m->loop);
    if (errno)
        return fail_errno(err, "cannot serve %s", m->listener->address);
    m->loop.data = m;
    m->server = server_new(&m->loop, &events, m);
    server_limit_memory(m->server, m->max_arriving_bytes);
    uv_async_init(&m->loop, &m->stop, on_stop);
    listener_start(m->listener, &m->loop, on_connection, m);
    m->running = thread_start(&m->thread, serve, m, err);
    return m->running || fail_while(err, "cannot serve %s", m->listener->address);
}

struct mirror *mirror_open(const char *address, const struct budget *budget, struct error *err)
{
    struct mirror *m = must_alloc(sizeof(*m));
    *m = (struct mirror){.max_waiting_bytes = budget->cases_bytes / 4 + 1,
                         .max_arriving_bytes = (budget->arriving_bytes + budget->ring_bytes) / 2,
                         .work_bytes = budget->work_bytes,
                         .counters = {MIRROR_COUNTERS(MIRROR_ROW)},
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .arrived = PTHREAD_COND_INITIALIZER};
    m->listener = listener_open(&m->arena, address, err);
    if (m->listener)
        return m;
    mirror_close(m);
    return NULL;
}

void mirror_stop(struct mirror *m)
{
    if (m->running) {
        uv_async_send(&m->stop);
        pthread_join(m->thread, NULL);
    }
    m->running = false;
    listener_close(m->listener);
}

void mirror_close(struct mirror *m)
{
    if (!m)
        return;
    mirror_stop(m);
    while (m->oldest)
        exchange_free(mirror_next(m, 0));
    arena_free(&m->arena);
    free(m);
}

struct exchange *mirror_next(struct mirror *m, int wait_ms)
{
    pthread_mutex_lock(&m->lock);
    if (!m->oldest && wait_ms) {
        struct timespec until = timespec_of(clock_monotonic_ns() + wait_ms * NS_PER_MS);
        pthread_cond_clockwait(&m->arrived, &m->lock, CLOCK_MONOTONIC, &until);
    }
    struct exchange *exchange = m->oldest;
    if (exchange) {
        m->oldest = TAKE(exchange->owner_data);
        m->waiting_bytes -= exchange->arena.held_bytes;
    }
    pthread_mutex_unlock(&m->lock);
    return exchange;
}

bool mirror_take_loss(struct mirror *m, int64_t *from_ns, int64_t *until_ns)
{
    pthread_mutex_lock(&m->lock);
    *from_ns = m->lost_from_ns;
    *until_ns = m->lost_until_ns;
    m->lost_from_ns = 0;
    pthread_mutex_unlock(&m->lock);
    return *from_ns != 0;
}

const char *mirror_address(const struct mirror *m)
{
    return m->listener->address;
}

struct counters mirror_counters(struct mirror *m)
{
    for (size_t i = 0; i < MIRROR_COUNTER_COUNT; i++)
        m->counters[i].value = m->values[i];
    return (struct counters){m->counters, MIRROR_COUNTER_COUNT};
}
