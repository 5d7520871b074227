/* The server's side of ESMTP. It accepts any credentials, keeps none, and passes each message to its owner.
 */
#pragma once

#include "core/wire/smtp.h"

#define SMTP_GREETING "220 understudy ESMTP\r\n"

struct smtp_server {
    /* `request` lives in `arena`, which may be absorbed. Returns the answer, or NULL to drop the connection.
     */
    const struct message *(*deliver)(void *user, struct message *request, struct arena *arena);
    void *user;
    bool offers_tls;
    struct smtp session; /* release it with smtp_free() */
    unsigned challenges_left;
    bool understood;
};

enum smtp_step { SMTP_GO_ON, SMTP_START_TLS, SMTP_CLOSE, SMTP_FOREIGN /* it never spoke SMTP */ };

/* Appends the replies to `out`. Returns what to do once they are sent. */
enum smtp_step smtp_serve(struct smtp_server *server, struct slice bytes, int64_t now_ns, struct buffer *out);
