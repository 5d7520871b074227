#include "replay/webhooks/deliver.h"

#include "core/base/clock.h"
#include "core/wire/url.h"
#include "replay/sign.h"
#include "replay/waiting.h"
#include "sink/faults/faults.h"

/* Of webhook, action, webhook, in one turn. */
enum { MAX_ROUNDS = 10 };

static struct turn *last_turn(const struct play *play)
{
    return &play->candidate->turns.items[play->candidate->turns.count - 1];
}

/* As the turn reached the agent, but never as gRPC. */
static struct fetch_options way_to_deliver(const struct play *play)
{
    const struct message *turn = last_turn(play)->request;
    return way_to_send(play->agent, &(struct message){.scheme = turn->scheme,
                                                      .http2 = turn->http2 && !message_is_grpc(turn)});
}

static void note_rejection(struct play *play, const struct webhook *webhook, int status)
{
    bool blames_signature = status == 400 || status == 401 || status == 403;
    const char *advice = !blames_signature        ? ""
                         : webhook->signers.count ? "; check that it has the secret of 'sign' (--env sets it)"
                                                  : "; 'sign' would sign it";
    case_add_violation(play->candidate, S("webhook"),
                       arena_printf(&play->candidate->arena,
                                    "the agent answered the webhook '%.*s' with status %d%s",
                                    FMT(webhook->name), status, advice));
}

/* `sent` is `request` with its signature. Returns the status that the agent gave, or 0 if it broke down. */
static int exchange(struct play *play, struct slice name, struct message *request, const struct message *sent)
{
    struct agent *agent = play->agent;
    struct arena *arena = &play->candidate->arena;
    struct delivery *delivery = list_push(arena, &last_turn(play)->webhooks);
    delivery->request = request;
    struct error ignored;
    int fd = sandbox_connect(agent->sandbox, agent->options->port, &ignored);
    if (fd < 0)
        return lose_connection(
            play, arena_printf(arena, "stopped listening before the webhook '%.*s'", FMT(name)).ptr);
    struct fetch *fetch = fetch_start(&agent->loop, fd, sent, way_to_deliver(play));
    int64_t sent_ns = clock_monotonic_ns();
    while (!fetch_is_done(fetch) &&
           wait_until(play, held_up_until_ns(play, sent_ns) + agent->options->turn_timeout_ns))
        continue;
    bool ended = fetch_is_done(fetch);
    delivery->response = fetch_finish(fetch, arena);
    shift_stamp(&play->shift, arena, delivery->response);
    if (delivery->response && !delivery->response->unfinished)
        return delivery->response->status;
    return ended ? lose_connection(play, arena_printf(arena, "dropped the webhook '%.*s'", FMT(name)).ptr)
                 : time_out(play,
                            arena_printf(arena, "did not answer the webhook '%.*s' within", FMT(name)).ptr);
}

/* The agent gets the very same bytes. Only the run shows which was the second. */
static struct message *as_duplicate(struct arena *arena, const struct message *request)
{
    struct message *m = message_borrow(arena, request);
    message_add_header(arena, m, S(FAULT_HEADER), slice_of(fault_names[FAULT_DUPLICATE_WEBHOOK]));
    return m;
}

static bool deliver(struct play *play, const struct trigger *trigger)
{
    struct arena *arena = &play->candidate->arena;
    const struct webhook *webhook = trigger->webhook;
    int64_t now_ns = clock_wall_ns() + play->shift.seconds * NS_PER_SECOND;
    struct message *request = outbox_request(&play->outbox, trigger, last_turn(play)->request->host, now_ns);
    struct message *sent = message_borrow(arena, request);
    sign_event(arena, webhook->signers, sent, trigger->event_id, now_ns);
    int status = exchange(play, webhook->name, request, sent);
    if (status && status / 100 != 2)
        note_rejection(play, webhook, status);
    /* To refuse the second is one way to handle it. */
    return status && (!sink_repeats_webhook(play->sink, request) ||
                      exchange(play, webhook->name, as_duplicate(arena, request), sent));
}

static bool is_webhook(const struct play *play, const struct message *request)
{
    const struct replay_options *options = play->agent->options;
    struct slice path = target_path(request->target);
    if (!slice_equal(request->method, S("POST")) || message_is_grpc(request))
        return false;
    if (options->world && options->world->webhooks)
        EACH (webhook, options->world->webhooks->list)
            if (slice_equal(target_path(webhook->path), path))
                return true;
    while (path.len)
        if (slice_is_one_of(slice_cut(&path, '/'), "callback callbacks hook hooks webhook webhooks"))
            return true;
    return request_is_signed(options->signers, request);
}

bool deliver_turn_again(struct play *play)
{
    const struct replay_options *options = play->agent->options;
    struct arena *arena = &play->candidate->arena;
    const struct message *request = last_turn(play)->request;
    if (!is_webhook(play, request) || !sink_repeats_webhook(play->sink, request))
        return true;
    struct message *sent = with_headers(arena, request, options->headers);
    sign_request(arena, options->signers, sent, request->started_ns);
    return exchange(play, S("sent again"), as_duplicate(arena, request), sent) &&
           wait_for_quiet(play, options->quiet_ns) && deliver_all(play);
}

bool deliver_due(struct play *play)
{
    size_t due = outbox_due(&play->outbox);
    if (due && ++play->webhook_rounds > MAX_ROUNDS)
        return break_down(play,
                          arena_printf(&play->candidate->arena,
                                       "was still triggering webhooks after %d rounds of them", MAX_ROUNDS)
                              .ptr);
    for (; due; due--) {
        struct trigger trigger = outbox_take(&play->outbox);
        if (!deliver(play, &trigger))
            return false;
    }
    return true;
}

/* An agent is meant to acknowledge a webhook first, and to act on it afterwards. */
bool deliver_all(struct play *play)
{
    while (outbox_due(&play->outbox) || play->webhook_rounds > play->settled_rounds) {
        if (!deliver_due(play))
            return false;
        play->settled_rounds = play->webhook_rounds;
        if (!wait_for_quiet(play, play->agent->options->quiet_ns))
            return false;
    }
    return true;
}
