/* The webhooks that the actions of one case have triggered. It does no I/O. Private to replay/. */
#pragma once

#include "replay/tenant/calls.h"
#include "replay/webhooks/webhooks.h"

#define DOUBT_WEBHOOK_UNFILLED "webhook-unfilled"

struct trigger {
    const struct webhook *webhook;
    struct call action;
    struct slice event_id;
};

typedef LIST(struct trigger) trigger_list;

struct outbox {
    const struct world *world; /* may be NULL */
    const struct key *key;
    struct agent_case *candidate;
    const struct tenant_calls *tenants;
    const struct turn *recorded; /* being replayed */
    size_t turn, call;           /* the first call that has not been looked at */
    trigger_list triggers;       /* all so far: by the order of their actions, then of the configuration */
    size_t taken, before_turn;
};

void outbox_begin_turn(struct outbox *outbox, const struct turn *recorded);
/* Looks at the calls made since the last time, and says how many triggers wait to be taken. */
size_t outbox_due(struct outbox *outbox);
struct trigger outbox_take(struct outbox *outbox);
/* Not signed. A second one made of the same trigger is the same event again. */
struct message *outbox_request(struct outbox *outbox, const struct trigger *trigger, struct slice host,
                               int64_t now_ns);
