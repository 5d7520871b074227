#include "replay/webhooks/deliver.h"

#include "core/base/clock.h"
#include "replay/sign.h"
#include "replay/waiting.h"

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

static bool deliver(struct play *play, const struct trigger *trigger)
{
    struct agent *agent = play->agent;
    struct arena *arena = &play->candidate->arena;
    const struct webhook *webhook = trigger->webhook;
    int64_t now_ns = clock_wall_ns() + play->shift.seconds * NS_PER_SECOND;
    struct delivery *delivery = list_push(arena, &last_turn(play)->webhooks);
    delivery->request = outbox_request(&play->outbox, trigger, last_turn(play)->request->host, now_ns);
    struct message *sent = message_borrow(arena, delivery->request);
    sign_event(arena, webhook->signers, sent, trigger->event_id, now_ns);
    struct error ignored;
    int fd = sandbox_connect(agent->sandbox, agent->options->port, &ignored);
    if (fd < 0)
        return lose_connection(
            play, arena_printf(arena, "stopped listening before the webhook '%.*s'", FMT(webhook->name)).ptr);
    struct fetch *fetch = fetch_start(&agent->loop, fd, sent, way_to_deliver(play));
    int64_t sent_ns = clock_monotonic_ns();
    while (!fetch_is_done(fetch) &&
           wait_until(play, held_up_until_ns(play, sent_ns) + agent->options->turn_timeout_ns))
        continue;
    bool ended = fetch_is_done(fetch);
    delivery->response = fetch_finish(fetch, arena);
    shift_stamp(&play->shift, arena, delivery->response);
    if (!delivery->response || delivery->response->unfinished)
        return ended ? lose_connection(
                           play, arena_printf(arena, "dropped the webhook '%.*s'", FMT(webhook->name)).ptr)
                     : time_out(play, arena_printf(arena, "did not answer the webhook '%.*s' within",
                                                   FMT(webhook->name))
                                          .ptr);
    if (delivery->response->status / 100 != 2)
        note_rejection(play, webhook, delivery->response->status);
    return true;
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
