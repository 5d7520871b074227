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
    if (context->lasting)
        *context->lasting = lasting;
}

void report_begin(const struct stream_context *context, struct exchange *exchange)
{
    if (!exchange->request->host.len)
        exchange->request->host = endpoint_text(&exchange->arena, exchange->server);
    context->output->events->on_begin(context->output->user, exchange);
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
    tally_of(out->tally, exchanges)++;
    count_flaws(out->tally, exchange->request);
    if (exchange->response)
        count_flaws(out->tally, exchange->response);
    out->events->on_end(out->user, exchange);
}
