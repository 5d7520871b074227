/*
 * Follows an SMTP session (RFC 5321), for a server that gives the replies and for capture, which sees them.
 * What a client's bytes mean depends on the last reply, so they are read one command at a time.
 */
#pragma once

#include "core/wire/mail.h"

enum { SMTP_MAX_LINE_BYTES = 16 * 1024 /* room for an OAuth token */, SMTP_MAX_RECIPIENTS = 1000 };

enum smtp_verb {
    SMTP_NOTHING,
    SMTP_HELO,
    SMTP_EHLO,
    SMTP_STARTTLS,
    SMTP_AUTH,
    SMTP_AUTH_STEP, /* the answer to a challenge */
    SMTP_MAIL,
    SMTP_RCPT,
    SMTP_DATA,
    SMTP_CHUNK,   /* a BDAT but the last (RFC 3030) */
    SMTP_MESSAGE, /* all of it has come: see smtp_take() */
    SMTP_RSET,
    SMTP_NOOP,
    SMTP_VRFY,
    SMTP_QUIT,
    SMTP_UNKNOWN,
    SMTP_TOO_LONG,
};

struct smtp_command {
    enum smtp_verb verb;
    struct slice address, argument; /* of MAIL and RCPT, and what else the line has; until the next call */
};

/* A zeroed session is a new one. */
struct smtp {
    struct buffer input;
    size_t taken;
    enum { SMTP_IN_COMMANDS, SMTP_IN_AUTH, SMTP_IN_DATA, SMTP_IN_CHUNK } reading;
    enum smtp_verb unanswered;
    bool mid_line;
    uint64_t chunk_left;
    bool is_last_chunk;

    struct arena arena;
    struct message *mail; /* from MAIL until it is taken or given up; holds every recipient that was tried */
    size_t recipients;
    struct buffer body;
};

void smtp_feed(struct smtp *s, struct slice bytes);
/* SMTP_NOTHING until a command is whole, and the one before it has had its reply. */
struct smtp_command smtp_next(struct smtp *s, int64_t now_ns);
void smtp_replied(struct smtp *s, int code);
/* Ends the transaction, and moves its request, which has no host yet, into `arena`. NULL if there is none. */
struct message *smtp_take(struct smtp *s, struct arena *arena, int64_t now_ns);
/* What was fed and not yet read. */
struct slice smtp_unread(const struct smtp *s);
size_t smtp_held_bytes(const struct smtp *s);
/* Leaves a new session. */
void smtp_free(struct smtp *s);

/* A reply as a response, whose status is the reply's code. */
struct message *smtp_response(struct arena *arena, int code, struct slice text);
/* The reply that stands for any response: its own if it is one, else by what its HTTP status means. */
void smtp_write_reply(struct buffer *out, const struct message *response);
