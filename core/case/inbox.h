/* The messages that a case sent to people: by SMTP, and by the APIs of mail, texts and chat. */
#pragma once

#include "core/case/case.h"
#include "core/wire/mail.h"

struct inbox_message {
    struct slice channel; /* "email", "sms", "whatsapp", "slack", "teams", "discord", "telegram" or "chat" */
    struct slice service; /* "SMTP", "SendGrid"; for an API that is not known, its tool or host */
    struct mail mail;     /* an address may be a phone number or a room */
    const struct call *call;
    size_t turn, call_number; /* from 1; the second counts all the calls of the case */
};

typedef LIST(struct inbox_message) inbox;

/* Those that were accepted, once for each idempotency key, in order. They borrow from the case. */
inbox inbox_of(struct arena *arena, const struct agent_case *c);

/* How a well-known service says that it has accepted `request`; NULL for any other. Ids end in `serial`. */
struct message *inbox_receipt(struct arena *arena, const struct message *request, size_t serial);
