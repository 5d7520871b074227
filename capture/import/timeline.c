#include "capture/import/timeline.h"

#include "core/wire/url.h"

struct waiting {
    struct appointment appointment; /* first, so that the agenda leads back here */
    struct exchange *exchange;
    struct message *response; /* kept back until the end */
    size_t bytes;
    bool begun;
};

/* Files do not say who sent a request. Loopback makes every call count as the agent's. */
static struct endpoint loopback(uint16_t port)
{
    return (struct endpoint){{[10] = 0xFF, 0xFF, 127, 0, 0, 1}, port};
}

uint16_t port_named_by(const struct message *request)
{
    struct slice digits = slice_from(request->host, host_without_port(request->host).len + 1);
    uint64_t port = 0;
    return slice_to_u64(digits, &port) && port <= UINT16_MAX ? (uint16_t)port : 0;
}

static int64_t end_of(const struct message *request, const struct message *response)
{
    int64_t ended_ns = response ? response->ended_ns : request->ended_ns;
    return ended_ns > request->started_ns ? ended_ns : request->started_ns;
}

static void tell_next(struct timeline *t)
{
    const struct import_options *to = &t->options;
    struct waiting *w = (struct waiting *)agenda_first(&t->agenda);
    if (w->appointment.due_ns > t->told_ns)
        t->told_ns = w->appointment.due_ns;
    to->on_time(to->user, t->told_ns);
    if (!w->begun) {
        w->begun = true;
        agenda_set(&t->agenda, &w->appointment, end_of(w->exchange->request, w->response));
        to->events->on_begin(to->user, w->exchange);
        return;
    }
    agenda_remove(&t->agenda, &w->appointment);
    t->held_bytes -= w->bytes;
    w->exchange->response = w->response;
    to->events->on_end(to->user, w->exchange);
    free(w);
}

static void count_flaws(struct timeline *t, const struct message *m)
{
    counted(t, messages_unfinished) += m->unfinished;
    if (slice_equal(m->omitted, S(OMITTED_TOO_LARGE)))
        counted(t, bodies_too_large)++;
    else if (slice_equal(m->omitted, S(OMITTED_CODING)))
        counted(t, bodies_undecodable)++;
    else if (m->omitted.len)
        counted(t, bodies_not_exported)++;
}

void timeline_add(struct timeline *t, struct exchange *exchange)
{
    int64_t started_ns = exchange->request->started_ns;
    int64_t ended_ns = end_of(exchange->request, exchange->response);
    /* A lone turn is named by its client and time, and times in a file often tie. */
    exchange->client = loopback((uint16_t)++counted(t, exchanges));
    exchange->server = loopback(exchange->server.port);
    port_set_add(&t->ports, exchange->server.port);
    t->has_calls |= t->options.port && exchange->server.port != t->options.port;
    count_flaws(t, exchange->request);
    if (exchange->response)
        count_flaws(t, exchange->response);
    else
        counted(t, requests_unanswered)++;
    if (started_ns < t->told_ns) {
        counted(t, exchanges_out_of_order)++;
        timeline_doubt(t, started_ns, t->told_ns);
    }
    t->last_start_ns = started_ns;
    if (ended_ns > t->last_end_ns)
        t->last_end_ns = ended_ns;

    struct waiting *w = must_alloc(sizeof(*w));
    w->appointment.serial = counted(t, exchanges);
    w->exchange = exchange;
    w->response = TAKE(exchange->response);
    w->bytes = exchange->arena.held_bytes + sizeof(*exchange) + sizeof(*w);
    t->held_bytes += w->bytes;
    agenda_set(&t->agenda, &w->appointment, started_ns);
    while (t->held_bytes > t->options.window_bytes)
        tell_next(t);
}

void timeline_doubt(struct timeline *t, int64_t from_ns, int64_t until_ns)
{
    t->options.events->on_loss(t->options.user, loopback(0), loopback(0),
                               from_ns < until_ns ? from_ns : until_ns, until_ns);
}

void timeline_drain(struct timeline *t)
{
    while (agenda_first(&t->agenda))
        tell_next(t);
}
