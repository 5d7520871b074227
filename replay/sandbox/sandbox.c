/* Serves a running sandbox on the loop. */
#include "replay/sandbox/changes.h"
#include "replay/sandbox/fake_time.h"
#include "replay/sandbox/outside.h"
#include "replay/sandbox/services.h"
#include "replay/sandbox/usage.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

enum {
    MEASURE_EVERY_MS = 100,
    TAIL_BYTES = 4096,
    READ_BYTES = 65536,
    TAKES_PER_WAKE = 64,  /* so that a flood from the agent cannot starve the rest of the loop */
    TAKES_AT_EXIT = 8192, /* more than the kernel queues */
};

/* The doors before DOOR_PORTS are watched under their own numbers. */
enum { WATCH_OUTPUT = DOOR_PORTS, WATCH_COUNT };

struct sandbox {
    struct launch launch;
    struct gateway gateway;
    uv_poll_t watches[WATCH_COUNT];
    size_t open_watches;
    uv_timer_t meter;
    size_t closing_handles;
    struct usage usage;
    struct buffer output;
    bool has_services, awaits_services;
    uint16_t agent_port;
    struct news news; /* the latest */
};

static bool take_output(struct sandbox *s)
{
    ssize_t len = read(s->launch.output, buffer_reserve(&s->output, READ_BYTES), READ_BYTES);
    if (len == 0)
        uv_poll_stop(&s->watches[WATCH_OUTPUT]);
    if (len <= 0)
        return false;
    s->output.len += (size_t)len;
    if (s->output.len > TAIL_BYTES)
        buffer_drop_front(&s->output, s->output.len - TAIL_BYTES);
    return true;
}

static bool take_one(struct sandbox *s, size_t watch)
{
    if (watch == WATCH_OUTPUT)
        return take_output(s);
    if (watch == DOOR_TCP)
        return gateway_take_connection(&s->gateway, s->launch.doors[watch]);
    return gateway_take_datagram(&s->gateway, s->launch.doors[watch]);
}

static void take(struct sandbox *s, size_t watch, size_t limit)
{
    while (limit > 0 && take_one(s, watch))
        limit--;
}

void describe_wait_status(int status, char *how, size_t size)
{
    if (WIFEXITED(status))
        snprintf(how, size, "exited with status %d", WEXITSTATUS(status));
    else if (sigabbrev_np(WTERMSIG(status)))
        snprintf(how, size, "was killed by SIG%s", sigabbrev_np(WTERMSIG(status)));
    else
        snprintf(how, size, "was killed by signal %d", WTERMSIG(status));
}

static void take_news(struct sandbox *s)
{
    struct news *news = &s->news;
    while (!news->failed && read(s->launch.doors[DOOR_NEWS], news, sizeof(*news)) == sizeof(*news))
        s->awaits_services = s->awaits_services && news->failed;
    news->who[sizeof(news->who) - 1] = news->what[sizeof(news->what) - 1] = '\0';
    news->hint[sizeof(news->hint) - 1] = news->output[sizeof(news->output) - 1] = '\0';
}

static void describe_exit(struct sandbox *s, char *how, size_t size)
{
    int status;
    take_news(s);
    if (s->news.failed) {
        snprintf(how, size, "lost its %s, which %s", s->news.who, s->news.what);
        s->output.len = 0;
        buffer_add(&s->output, slice_of(s->news.output));
    } else if (read(s->launch.doors[DOOR_EXIT], &status, sizeof(status)) == sizeof(status)) {
        describe_wait_status(status, how, size);
    } else {
        snprintf(how, size, "was killed with its sandbox");
    }
}

static void report_exit(struct sandbox *s)
{
    uv_poll_stop(&s->watches[DOOR_EXIT]);
    for (size_t watch = 0; watch < WATCH_COUNT; watch++) /* what the agent did comes before its end */
        if (watch != DOOR_EXIT)
            take(s, watch, TAKES_AT_EXIT);
    char how[512];
    describe_exit(s, how, sizeof(how));
    uv_timer_stop(&s->meter);
    s->gateway.events->on_exit(s->gateway.user, s->usage.excess[0] ? s->usage.excess : how);
}

static void on_measure(uv_timer_t *meter)
{
    struct sandbox *s = meter->data;
    if (!usage_is_excessive(&s->usage, s->launch.doors[DOOR_PROC], s->launch.doors[DOOR_LAYERS]))
        return;
    uv_timer_stop(meter);
    shutdown(s->launch.channel, SHUT_RDWR);
}

static void start_meter(struct sandbox *s, uv_loop_t *loop, struct sandbox_limits limits)
{
    s->usage.limits = limits;
    uv_timer_init(loop, &s->meter);
    s->meter.data = s;
    if (limits.memory_bytes || limits.processes || limits.cpu_ns)
        uv_timer_start(&s->meter, on_measure, MEASURE_EVERY_MS, MEASURE_EVERY_MS);
}

static void on_readable(uv_poll_t *handle, UNUSED int status, UNUSED int events)
{
    struct sandbox *s = handle->data;
    size_t watch = (size_t)(handle - s->watches);
    if (watch == DOOR_EXIT)
        report_exit(s);
    else
        take(s, watch, TAKES_PER_WAKE);
}

static bool watch_all(struct sandbox *s, uv_loop_t *loop, struct error *err)
{
    for (size_t i = 0; i < WATCH_COUNT; i++) {
        errno =
            -uv_poll_init(loop, &s->watches[i], i == WATCH_OUTPUT ? s->launch.output : s->launch.doors[i]);
        if (errno)
            return fail_errno(err, "cannot watch the sandbox");
        s->open_watches++;
        s->watches[i].data = s;
        uv_poll_start(&s->watches[i], UV_READABLE, on_readable);
    }
    return true;
}

/* Without this, an agent that is ready would look like one that never listens. */
static bool can_list_ports(const struct sandbox *s, struct error *err)
{
    AUTO_ARENA struct arena arena = {0};
    if (listeners_find(s->launch.doors[DOOR_PORTS], &arena, &(address_list){0}))
        return true;
    error_set_errno(err, "cannot list the sandbox's ports");
    err->machine = true;
    return fail_hint(err, "load the kernel's modules: sudo modprobe -a inet_diag tcp_diag");
}

struct sandbox *sandbox_start(uv_loop_t *loop, const struct sandbox_options *options,
                              const struct sandbox_events *events, void *user, struct error *err)
{
    assert(events->on_connection && events->on_exit);
    struct sandbox *s = must_alloc(sizeof(*s));
    s->gateway = (struct gateway){.events = events, .user = user};
    s->has_services = s->awaits_services = options->services.list.count > 0;
    s->agent_port = options->services.agent_port;
    start_meter(s, loop, options->limits);
    if (launch_start(&s->launch, options, err) && can_list_ports(s, err) && watch_all(s, loop, err))
        return s;
    sandbox_stop(s);
    return NULL;
}

static void on_closed(uv_handle_t *handle)
{
    struct sandbox *s = handle->data;
    if (--s->closing_handles == 0)
        free(s);
}

void sandbox_stop(struct sandbox *s)
{
    if (!s)
        return;
    s->closing_handles = s->open_watches + 1;
    uv_close((uv_handle_t *)&s->meter, on_closed);
    for (size_t i = 0; i < s->open_watches; i++)
        uv_close((uv_handle_t *)&s->watches[i], on_closed);
    launch_end(&s->launch);
    dns_free(&s->gateway.dns);
    buffer_free(&s->output);
}

void sandbox_renew_cpu_time(struct sandbox *s)
{
    s->usage.cpu_forgiven_ns = s->usage.cpu_ns;
}

void sandbox_list_changes(struct sandbox *s, sandbox_change_fn *on_change, void *user)
{
    changes_list(s->launch.doors[DOOR_LAYERS], on_change, user);
}

bool sandbox_awaits_services(struct sandbox *s)
{
    if (s->awaits_services)
        take_news(s);
    return s->awaits_services;
}

bool sandbox_blames_service(const struct sandbox *s, struct error *err)
{
    if (s->news.failed) {
        error_set(err, "the %s %s", s->news.who, s->news.what);
        error_hint(err, "%s", s->news.hint);
    }
    return s->news.failed;
}

bool sandbox_lead_to_service(struct sandbox *s, int fd, const struct destination *to)
{
    if (!s->has_services || !is_store_port(to->port) || to->port == s->agent_port)
        return false;
    struct error ignored;
    int service = sandbox_connect(s, to->port, &ignored);
    if (service >= 0)
        bridge_start(s->watches[0].loop, fd, service);
    return service >= 0;
}

bool sandbox_shift_clock(struct sandbox *s, int64_t seconds)
{
    return fake_time_shift(s->launch.doors[DOOR_CLOCK], seconds);
}

size_t sandbox_listening_ports(struct sandbox *s, uint16_t *ports, size_t capacity)
{
    AUTO_ARENA struct arena arena = {0};
    address_list listeners = {0};
    if (!listeners_find(s->launch.doors[DOOR_PORTS], &arena, &listeners))
        return 0;
    size_t count = 0;
    EACH (listener, listeners) {
        size_t seen = 0;
        while (seen < count && ports[seen] != address_port(listener))
            seen++;
        if (seen == count && count < capacity && !news_has_port(&s->news, address_port(listener)))
            ports[count++] = address_port(listener);
    }
    return count;
}

int sandbox_connect(struct sandbox *s, uint16_t port, struct error *err)
{
    return listeners_connect(&s->launch, port, err);
}

struct slice sandbox_output(struct sandbox *s)
{
    struct slice tail = buffer_slice(&s->output);
    while (tail.len && (tail.ptr[0] & 0xc0) == 0x80) /* the cut may have split a character */
        tail = slice_from(tail, 1);
    return tail;
}

const char *sandbox_withheld(const struct sandbox *s)
{
    return s->launch.withheld.ptr;
}
