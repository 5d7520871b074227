#include "replay/webhooks/outbox.h"

#include "core/base/codec.h"
#include "replay/sign.h"
#include "replay/webhooks/template.h"
#include "sink/sink.h"

/* By it, the replay of a run knows which webhooks that run delivered. */
#define NAME_HEADER "x-understudy-webhook"

enum { EVENT_ID_BYTES = 12 };

bool webhooks_open(struct arena *arena, const struct world *world, signer_list given, struct error *err)
{
    if (!world->webhooks)
        return true;
    EACH (webhook, world->webhooks->list) {
        if (webhook->tool.len && !tool_named(world->tools, webhook->tool)) {
            error_set(err, "the webhook '%.*s' names the tool '%.*s', which 'tools:' does not have",
                      FMT(webhook->name), FMT(webhook->tool));
            return fail_hint(err, "add the tool, or name the request with 'match: POST HOST/PATH'");
        }
        if (!webhook->sign.len || webhook->signers.count)
            continue;
        webhook->signers = signers_of_scheme(arena, given, webhook->sign);
        if (!webhook->signers.count) {
            error_set(err, "the webhook '%.*s' has no secret for its scheme", FMT(webhook->name));
            return fail_hint(err, "write 'sign: SCHEME=SECRET', or give that to --sign");
        }
    }
    return true;
}

void outbox_begin_turn(struct outbox *outbox, const struct turn *recorded)
{
    outbox->recorded = recorded;
    outbox->before_turn = outbox->triggers.count;
}

/* JSON-RPC, MCP, GraphQL and Slack refuse with a status of 200. */
static bool was_accepted(const struct call *call)
{
    if (call->kind != CALL_WRITE || !call_was_accepted(call) ||
        (call->response->status >= 300 && call->response->status != 303))
        return false;
    AUTO_ARENA struct arena scratch = {0};
    const struct json *answer = document_of_body(&scratch, call->response);
    return !json_is(json_get(answer, "ok"), JSON_FALSE) &&
           !(json_first(json_get(answer, "errors")) && !json_first(json_get(answer, "data")));
}

static bool repeats_accepted_key(const struct agent_case *c, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice key = idempotency_key(&scratch, call->request);
    EACH (turn, c->turns) {
        EACH (earlier, turn->calls) {
            if (earlier == call || !key.len)
                return false;
            if (slice_equal(earlier->request->target, call->request->target) &&
                requests_share_host(earlier->request, call->request) &&
                slice_equal(idempotency_key(&scratch, earlier->request), key) && was_accepted(earlier))
                return true;
        }
    }
    return false;
}

static bool production_made(const struct outbox *outbox, const struct call *call)
{
    EACH (request, outbox->tenants->as_recorded)
        if (*request == call->request)
            return true;
    return call->answered_by == ANSWERED_BY_RECORDING;
}

/* Where the recording is a run, what its agent did about a webhook is among the calls of the turn. */
static bool recording_delivered_more(const struct outbox *outbox, const struct webhook *webhook)
{
    size_t delivered = 0, triggered = 0;
    EACH (delivery, outbox->recorded->webhooks)
        delivered += slice_equal(message_header(delivery->request, NAME_HEADER), webhook->name);
    for (size_t i = outbox->before_turn; i < outbox->triggers.count; i++)
        triggered += outbox->triggers.items[i].webhook == webhook;
    return delivered > triggered;
}

static bool is_triggered(const struct outbox *outbox, const struct webhook *webhook, const struct call *call)
{
    bool fits = webhook->pattern
                    ? request_pattern_match(webhook->pattern, outbox->world, call->request) > 0
                    : slice_equal(call->tool, tool_named(outbox->world->tools, webhook->tool)->name);
    return fits && was_accepted(call) && !repeats_accepted_key(outbox->candidate, call) &&
           (webhook->also_recorded || !production_made(outbox, call) ||
            recording_delivered_more(outbox, webhook));
}

/* The same in every replay, and never that of another case, which the agent might remember. */
static struct slice next_event_id(const struct outbox *outbox)
{
    struct arena *arena = &outbox->candidate->arena;
    uint8_t hash[KEY_BYTES];
    key_hash(outbox->key, "webhook event",
             arena_printf(arena, "%zu %.*s", outbox->triggers.count, FMT(outbox->candidate->id)), hash);
    AUTO_BUFFER struct buffer id = {0};
    buffer_add(&id, S("evt_"));
    hex_encode(&id, slice_at(hash, EVENT_ID_BYTES));
    return buffer_move(&id, arena);
}

static void consider(struct outbox *outbox, const struct call *call)
{
    EACH (webhook, outbox->world->webhooks->list) {
        if (is_triggered(outbox, webhook, call)) {
            struct trigger trigger = {webhook, sink_call_as_served(outbox->tenants->sink, call),
                                      next_event_id(outbox)};
            *list_push(&outbox->candidate->arena, &outbox->triggers) = trigger;
        }
    }
}

size_t outbox_due(struct outbox *outbox)
{
    const struct agent_case *c = outbox->candidate;
    /* An action that a tenant has yet to answer keeps its place in the order. */
    if (!outbox->world || !outbox->world->webhooks || outbox->tenants->in_flight)
        return outbox->triggers.count - outbox->taken;
    for (;; outbox->turn++, outbox->call = 0) {
        const struct turn *turn = &c->turns.items[outbox->turn];
        while (outbox->call < turn->calls.count)
            consider(outbox, &turn->calls.items[outbox->call++]);
        if (outbox->turn + 1 == c->turns.count)
            return outbox->triggers.count - outbox->taken;
    }
}

struct trigger outbox_take(struct outbox *outbox)
{
    return outbox->triggers.items[outbox->taken++];
}

struct message *outbox_request(struct outbox *outbox, const struct trigger *trigger, struct slice host,
                               int64_t now_ns)
{
    struct arena *arena = &outbox->candidate->arena;
    const struct webhook *webhook = trigger->webhook;
    const struct message *action = trigger->action.request;
    const struct request_pattern *pattern =
        webhook->pattern ? webhook->pattern : tool_for(outbox->world, action).pattern;
    struct filling filling = {arena, request_fields_of(arena, pattern, action),
                              document_of_body(arena, trigger->action.response), trigger->event_id, now_ns};
    struct message *m = arena_new(arena, struct message);
    *m = (struct message){.method = S("POST"),
                          .scheme = S("http"),
                          .host = host,
                          .target = webhook->path,
                          .started_ns = now_ns,
                          .ended_ns = now_ns};
    EACH (header, webhook->headers)
        message_add_header(arena, m, header->name, template_text(&filling, header->value));
    if (!message_header(m, "content-type").ptr)
        message_add_header(arena, m, S("content-type"), S("application/json"));
    message_add_header(arena, m, S(NAME_HEADER), webhook->name);
    AUTO_BUFFER struct buffer body = {0};
    bool is_form = webhook->body->type == YAML_MAP &&
                   slice_is_one_of(message_media_type(m), "application/x-www-form-urlencoded");
    (is_form ? template_write_form : template_write_json)(&body, &filling, webhook->body);
    m->body = buffer_move(&body, arena);
    if (filling.lacked)
        case_add_doubt(outbox->candidate, S(DOUBT_WEBHOOK_UNFILLED));
    return m;
}
