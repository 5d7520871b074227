/* What an email says, free of its date, id, boundaries, charsets and transfer encodings. */
#pragma once

#include "core/base/buffer.h"
#include "core/wire/message.h"

/* A message sent by SMTP is a request with this scheme and method, its envelope in these headers. */
#define MAIL_SCHEME "smtp"
#define MAIL_METHOD "SEND"
#define MAIL_TYPE "message/rfc822"
#define MAIL_SENDER "mail-from"
#define MAIL_RECIPIENT "rcpt-to" /* once for each */

struct mailbox {
    struct slice name, address;
};

typedef LIST(struct mailbox) mailbox_list;

struct attachment {
    struct slice name, type, content;
};

struct mail {
    mailbox_list from, to, cc, bcc, reply_to;
    mailbox_list unsent; /* named in its head, but not in the envelope */
    struct slice sender; /* of the envelope, if that is not who it is from */
    struct slice subject, text, html;
    LIST(struct attachment) attachments;
    header_list headers; /* all others that mean something, decoded */
};

bool message_is_mail(const struct message *m);

/* Anything is a mail, at worst one that is all text. The result borrows `raw`, and lives in `arena`. */
struct mail mail_read(struct arena *arena, struct slice raw);
/* The same, with whoever is only in the envelope under `bcc`. */
struct mail mail_of_request(struct arena *arena, const struct message *request);
/* The mail that an API's field holds, in base64 or as it is; else empty. */
struct slice mail_unwrap(struct arena *arena, struct slice field);
/* Appends those of `Ana Rossi <ana@corp.test>, bo@corp.test`. */
void mailboxes_read(struct arena *arena, mailbox_list *list, struct slice text);
/* "Ana Rossi <ana@corp.test>", or the address alone. */
struct slice mailbox_text(struct arena *arena, struct mailbox mailbox);

/* As JSON, which is the same for two mails that say the same to the same people. */
struct slice mail_transcribe(struct arena *arena, const struct mail *mail);
