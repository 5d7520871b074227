/* Sends a stream's events, and counts what they tell. */
#include "capture/stream/protocols.h"

void report_loss(const struct stream_context *context, int64_t from_ns, int64_t until_ns)
{
    const struct stream_output *out = context->output;
    out->events->on_loss(out->user, context->ends[CLIENT], context->ends[SERVER],
                         from_ns < until_ns ? from_ns : until_ns, until_ns);
}

void report_unreadable(const struct stream_context *context, enum unreadable_kind kind, size_t len,
                       int64_t now_ns)
{
    const struct stream_output *out = context->output;
    tally_of(out->tally, unreadable_bytes) += len;
    out->events->on_unreadable(out->user, context->ends[CLIENT], context->ends[SERVER], kind, now_ns);
}

void report_lasting(const struct stream_context *context, bool lasting)
{
    if (context->lasting) /* TLS cannot be joined midway, so its keys must outlast an idle pool */
        *context->lasting = lasting || context->secure;
}

static void announce(const struct stream_context *context, struct exchange *exchange)
{
    struct message *request = exchange->request;
    if (context->secure && slice_equal(request->scheme, S("http")))
        request->scheme = S("https");
    if (!request->host.len)
        request->host = context->server_name.len ? arena_copy(&exchange->arena, context->server_name)
                                                 : endpoint_text(&exchange->arena, exchange->server);
    context->output->events->on_begin(context->output->user, exchange);
}

/* With a path, CONNECT opens a WebSocket over HTTP/2 instead (RFC 8441). */
static bool asks_for_tunnel(const struct message *request)
{
    return slice_equal(request->method, S("CONNECT")) && !slice_starts_with(request->target, S("/"));
}

/* A tunnel is only the way to other exchanges. Its request is an exchange if it fails, or hides them. */
static bool opened_tunnel(const struct exchange *exchange)
{
    const struct message *request = exchange->request, *response = exchange->response;
    return response && response->status / 100 == 2 && !request->body.len && !request->omitted.len;
}

void report_begin(const struct stream_context *context, struct exchange *exchange)
{
    if (!asks_for_tunnel(exchange->request))
        announce(context, exchange);
}

void report_progress(const struct stream_context *context, struct exchange *exchange)
{
    const struct stream_output *out = context->output;
    if (out->events->on_progress && !asks_for_tunnel(exchange->request))
        out->events->on_progress(out->user, exchange);
}

static void count_flaws(struct tally *tally, const struct message *m)
{
    tally_of(tally, messages_unfinished) += m->unfinished;
    tally_of(tally, bodies_with_gap) += slice_equal(m->omitted, S(OMITTED_GAP));
    tally_of(tally, bodies_too_large) += slice_equal(m->omitted, S(OMITTED_TOO_LARGE));
    tally_of(tally, bodies_undecodable) += slice_equal(m->omitted, S(OMITTED_CODING));
}

void report_end(const struct stream_context *context, struct exchange *exchange)
{
    const struct stream_output *out = context->output;
    if (asks_for_tunnel(exchange->request)) {
        if (opened_tunnel(exchange)) {
            tally_of(out->tally, tunnels)++;
            exchange_free(exchange);
            return;
        }
        announce(context, exchange);
    }
    exchange->shed = out->is_shedding;
    tally_of(out->tally, exchanges)++;
    count_flaws(out->tally, exchange->request);
    if (exchange->response)
        count_flaws(out->tally, exchange->response);
    out->events->on_end(out->user, exchange);
}
