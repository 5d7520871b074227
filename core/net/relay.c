#include "core/net/relay.h"

#include "core/base/clock.h"
#include "core/base/own.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>

enum { CONNECT_TIMEOUT_MS = 10 * 1000, SILENCE_TIMEOUT_MS = 5 * 60 * 1000 };

struct relay {
    uv_timer_t timer; /* all is passed on from here, outside the events of either connection */
    struct dialogue *dialogue;
    struct relay_plan plan;
    struct fetch *fetch;
    struct message *head; /* once the answer is known to be a stream; in the dialogue's arena */
    struct buffer pending;
    const char *problem;
    bool stirred;
    int64_t started_ns;
};

/* This blocks, but the loop's one agent is waiting for this very call. */
static int connect_to(const struct addrinfo *address)
{
    AUTO_CLOSE int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (own_connect(fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return -1;
    int code = 0;
    socklen_t len = sizeof(code);
    bool connected = poll(&(struct pollfd){fd, POLLOUT}, 1, CONNECT_TIMEOUT_MS) == 1 &&
                     getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &len) == 0 && code == 0;
    return connected ? take_fd(&fd) : -1;
}

int relay_dial(const struct relay_plan *plan, const char **problem)
{
    struct addrinfo *addresses = NULL;
    if (getaddrinfo(plan->host, plan->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) !=
        0) {
        *problem = "its name does not resolve";
        return -1;
    }
    int fd = -1;
    for (const struct addrinfo *address = addresses; address && fd < 0; address = address->ai_next)
        fd = connect_to(address);
    freeaddrinfo(addresses);
    *problem = fd < 0 ? "it accepts no connection" : NULL;
    return fd;
}

/* Local servers take any word as a key, and blanking out "x" or "none" would garble their answers. */
enum { MIN_SECRET_BYTES = 7 };

/* Servers quote a key that they refuse. */
static void blank_out(char *text, size_t len, struct slice secret)
{
    for (size_t at;
         secret.len >= MIN_SECRET_BYTES && (at = slice_find(slice_at(text, len), secret)) != NOT_FOUND;
         len -= at + secret.len) {
        memset(text + at, '*', secret.len);
        text += at + secret.len;
    }
}

static struct slice without_secret(struct arena *arena, struct slice text, struct slice secret)
{
    struct slice copy = arena_copy(arena, text);
    blank_out((char *)copy.ptr, copy.len, secret);
    return copy;
}

/* Cookies and the account's details stay behind. */
static struct message *passed_on(struct arena *arena, const struct message *m, struct slice secret)
{
    struct message *copy = arena_new(arena, struct message);
    *copy = (struct message){.status = m->status,
                             .body = without_secret(arena, m->body, secret),
                             .omitted = arena_copy(arena, m->omitted),
                             .unfinished = m->unfinished,
                             .started_ns = m->started_ns,
                             .ended_ns = m->ended_ns};
    EACH (header, m->headers)
        if (slice_is_one_of(header->name,
                            "content-type request-id retry-after retry-after-ms x-request-id x-should-retry"))
            message_add_header(arena, copy, arena_copy(arena, header->name),
                               without_secret(arena, header->value, secret));
    if (secret.len && (m->status == 401 || m->status == 403))
        copy->body = S("{\"error\":{\"message\":\"the provider refused the key that understudy added\"}}");
    return copy;
}

static void on_timer(uv_timer_t *timer);

static void stir(void *user)
{
    struct relay *relay = user;
    relay->stirred = true;
    uv_timer_start(&relay->timer, on_timer, 0, 0);
}

static void on_piece(void *user, const struct message *head, struct slice bytes)
{
    struct relay *relay = user;
    if (relay->plan.screen || head->status >= 300 || message_header(head, "content-encoding").len ||
        message_header(head, "content-length").len) {
        stir(relay);
        return;
    }
    if (!relay->head) {
        relay->head = passed_on(&relay->dialogue->arena, head, relay->plan.secret);
        relay->head->unfinished = true;
    }
    buffer_add(&relay->pending, bytes);
    stir(relay);
}

/* An end that could be the start of the secret waits for what follows it. */
static void pass_on_pieces(struct relay *relay, bool is_last)
{
    struct dialogue *d = relay->dialogue;
    if (!d->script)
        dialogue_say(d, relay->head);
    struct slice secret = relay->plan.secret, pending = buffer_slice(&relay->pending);
    blank_out(relay->pending.ptr, relay->pending.len, secret);
    size_t held = is_last ? 0 : min_size(secret.len, pending.len);
    while (held > 0 && !slice_ends_with(pending, slice_head(secret, held)))
        held--;
    d->session->ops->say_bytes(d, slice_head(pending, pending.len - held));
    buffer_drop_front(&relay->pending, pending.len - held);
}

static void free_relay(uv_handle_t *timer)
{
    struct relay *relay = timer->data;
    buffer_free(&relay->pending);
    free(relay);
}

/* Returns what came, in the dialogue's arena. */
static const struct message *conclude(struct relay *relay, bool cancelled)
{
    AUTO_ARENA struct arena raw = {0};
    if (relay->fetch && !relay->problem && fetch_was_misheard(relay->fetch))
        relay->problem = "TLS failed: its certificate must be valid for its name, from an authority that "
                         "this machine trusts";
    const struct message *response = relay->fetch ? fetch_finish(relay->fetch, &raw) : NULL;
    if (!cancelled && !relay->problem && (!response || response->unfinished))
        relay->problem = "it broke off its answer";
    if (relay->plan.screen)
        response = response && !response->unfinished && !relay->problem
                       ? relay->plan.screen(relay->plan.user, response)
                       : NULL;
    else if (response)
        response = passed_on(&relay->dialogue->arena, response, relay->plan.secret);
    relay->dialogue->relay = NULL;
    relay->plan.on_done(relay->plan.user, response, relay->problem);
    uv_close((uv_handle_t *)&relay->timer, free_relay);
    return response;
}

static void on_timer(uv_timer_t *timer)
{
    struct relay *relay = timer->data;
    struct dialogue *d = relay->dialogue;
    int64_t delay_ns = dialogue_delayed_until_ns(d) - clock_monotonic_ns();
    if (delay_ns > 0) {
        uv_timer_start(timer, on_timer, (uint64_t)(delay_ns / NS_PER_MS) + 1, 0);
        return;
    }
    int64_t left_ms = relay->plan.screen_timeout_ms - (clock_monotonic_ns() - relay->started_ns) / NS_PER_MS;
    if (relay->plan.screen && !relay->problem && !fetch_is_done(relay->fetch) && left_ms <= 0)
        relay->problem = "its answer was not whole in time";
    else if (!relay->plan.screen && !relay->stirred)
        relay->problem = "it was silent for five minutes";
    relay->stirred = false;
    bool is_last = relay->problem || fetch_is_done(relay->fetch);
    if (relay->head)
        pass_on_pieces(relay, is_last);
    if (is_last) {
        const struct message *response = conclude(relay, false);
        if (relay->problem) {
            dialogue_abort(d);
        } else if (relay->head) {
            relay->head->unfinished = false;
            d->session->ops->say_end(d);
        } else {
            dialogue_say(d, response);
        }
    } else {
        uv_timer_start(timer, on_timer, relay->plan.screen ? (uint64_t)left_ms : SILENCE_TIMEOUT_MS, 0);
    }
    session_settle(d->session);
}

void relay_start(struct dialogue *d, const struct relay_plan *plan)
{
    uv_loop_t *loop = d->session->setup.loop;
    struct relay *relay = d->relay = must_alloc(sizeof(*relay));
    relay->dialogue = d;
    relay->plan = *plan;
    relay->started_ns = clock_monotonic_ns();
    uv_timer_init(loop, &relay->timer);
    relay->timer.data = relay;
    int fd = relay_dial(plan, &relay->problem);
    struct fetch_options options = {
        .tls = plan->tls, .verified_name = plan->host, .on_piece = on_piece, .on_done = stir, .user = relay};
    if (fd >= 0)
        relay->fetch = fetch_start(loop, fd, plan->request, options);
    stir(relay);
}

void relay_cancel(struct relay *relay)
{
    conclude(relay, true);
}
