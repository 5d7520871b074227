/*
 * One connection's exchanges, seen from either end: each hears the peer's message and says a script, part by
 * part. A protocol only has to frame them. Private to core/net/.
 */
#pragma once

#include "core/net/link.h"
#include "core/wire/message.h"
#include "core/wire/mishap.h"

#include <sys/queue.h>

struct dialogue {
    TAILQ_ENTRY(dialogue) entry;
    struct session *session;
    struct arena arena;

    struct message *heard; /* NULL until its head has come; `unfinished` until its end has */
    struct buffer body;    /* of `heard`, while it grows */
    size_t parts_heard, counted_bytes;
    bool heard_all;

    const struct message *script; /* NULL until there is something to say */
    struct slice unsaid;          /* of its body */
    size_t parts_said;
    bool said_all;

    int64_t heard_ns, said_ns; /* monotonic */
    bool answered;             /* the server's: the request has been passed on */
    bool over;                 /* it is freed when the session next settles */

    const struct mishap *mishap; /* the server's; or NULL */
    int64_t asked_ns;            /* monotonic: from when its delay counts */
    int64_t held_until_ns;       /* if not 0: then `held` is said, or without that the dialogue is reset */
    const struct message *held;
    bool is_reset;

    struct relay *relay; /* the server's: a real server is answering */

    int32_t stream_id;      /* HTTP/2's */
    struct buffer outgoing; /* HTTP/2's: what flow control holds back */
    size_t sent_bytes, head_bytes;
};

struct session_events {
    /* The head of `d->heard` is whole. Not for HTTP/1, whose messages are heard in one piece. */
    void (*on_head)(void *user, struct dialogue *d);
    /* A part or the end of it has come. */
    void (*on_heard)(void *user, struct dialogue *d);
    /* The last event of a dialogue. */
    void (*on_over)(void *user, struct dialogue *d);
    /* The peer does not speak this protocol. */
    void (*on_foreign)(void *user);
    /* The server's: a CONNECT was accepted, and `rest` are the first bytes inside it. The session is spent.
     */
    void (*on_tunnel)(void *user, struct slice address, struct slice rest);
    /* Optional, and only for HTTP/1: a piece of the body, before the message is whole. */
    void (*on_piece)(void *user, const struct message *head, struct slice bytes);
};

struct session_ops {
    void (*feed)(struct session *s, struct slice bytes);
    /* The peer has closed. */
    void (*end)(struct session *s, bool orderly);
    /* Returns true if that has said all of the script. */
    bool (*say_head)(struct dialogue *d);
    void (*say_bytes)(struct dialogue *d, struct slice bytes);
    void (*say_message)(struct dialogue *d, const struct socket_message *message);
    void (*say_end)(struct dialogue *d);
    void (*abort)(struct dialogue *d);
    /* Writes what the calls above have put out. */
    void (*flush)(struct session *s);
    void (*release)(struct session *s);
    /* Beside its dialogues. */
    size_t (*held_bytes)(const struct session *s);
};

struct session_setup {
    uv_loop_t *loop;
    struct link *link;
    const struct session_events *events;
    void *user;
    bool is_server, keeps_timing;
    int64_t patience_ns; /* 0 waits for the peer for ever */
};

/* The first member of each protocol's own state. */
struct session {
    const struct session_ops *ops;
    struct session_setup setup;
    TAILQ_HEAD(, dialogue) dialogues;
    uv_timer_t *alarm; /* made when first needed */
    bool understood;   /* the peer has spoken this protocol */
};

struct session *session_http1(const struct session_setup *setup);
struct session *session_http2(const struct session_setup *setup);

/* For the owner. None but dialogue_say() and dialogue_abort() may be called from inside an event. */

void session_feed(struct session *s, struct slice bytes);
/* Writes what has been said, and frees the dialogues that are over. */
void session_settle(struct session *s);
/* These two end every dialogue. */
void session_end(struct session *s, bool orderly);
void session_cut(struct session *s);
/* Says a request, as the client. */
void session_ask(struct session *s, const struct message *request);
/* Takes NULL. Sends no events. */
void session_free(struct session *s);
/* Borrows `script` until the dialogue is over. It is NULL only under a mishap that resets. */
void dialogue_say(struct dialogue *d, const struct message *script);
void dialogue_abort(struct dialogue *d);
/* Before when, on the monotonic clock, its mishap lets nothing be said. */
int64_t dialogue_delayed_until_ns(const struct dialogue *d);

/* For the protocols. */

void session_init(struct session *s, const struct session_ops *ops, const struct session_setup *setup);
struct dialogue *dialogue_open(struct session *s);
void dialogue_hear_bytes(struct dialogue *d, struct slice bytes);
void dialogue_hear_message(struct dialogue *d, const struct socket_message *message);
void dialogue_hear_end(struct dialogue *d);
/* Says as much of the script as is due. */
void dialogue_advance(struct dialogue *d);
