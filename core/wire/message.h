/* An HTTP request or response, whatever version carried it. It owns nothing: its parts live in an arena. */
#pragma once

#include "core/base/arena.h"

enum { MAX_HEAD_BYTES = 256 * 1024, MAX_BODY_BYTES = 64 * 1024 * 1024 };

struct header {
    struct slice name, value;
};

typedef LIST(struct header) header_list;

/* Why a body is missing. Fixtures store these words. */
#define OMITTED_GAP "gap"                     /* some of its bytes never reached the capture */
#define OMITTED_TOO_LARGE "too-large"         /* past MAX_BODY_BYTES, before or after decoding */
#define OMITTED_CODING "undecodable"          /* an unknown or broken content coding */
#define OMITTED_NOT_EXPORTED "not-exported"   /* the tool that wrote a file left it out, or cut it */
#define OMITTED_RESIDUE "raw-value-remained"  /* a personal value was still in it after redaction */
#define OMITTED_UNINSPECTABLE "uninspectable" /* redaction cannot tell what it holds */

/* When one part of a stream was sent: a server-sent event, a gRPC message or a WebSocket message. */
struct cue {
    int64_t delay_ns; /* since the part before it, or since the message started; stored to the millisecond */
    size_t after;     /* how many parts the other side had sent by then; always 0 for an event */
};

enum socket_message_type { SOCKET_TEXT, SOCKET_BINARY, SOCKET_CLOSE };

/* A whole WebSocket message, unmasked and inflated. The body of a close is its reason. */
struct socket_message {
    enum socket_message_type type;
    uint16_t code; /* of a close, or 0 */
    struct slice body;
};

struct message {
    struct slice method, scheme, host, target; /* of a request; the target is a path and query */
    int status;                                /* of a response */
    /* As sent, so those that give coding and length may not describe `body`. Senders write their own. */
    header_list headers, trailers;
    struct slice body;    /* without transfer or content coding */
    struct slice omitted; /* if not empty, why `body` is */
    bool unfinished;      /* it was cut off or still open: `body` is what had come */
    bool http2;           /* of a request: it came over HTTP/2 */
    int64_t started_ns, ended_ns;
    /* After an upgrade, the request holds what the client sent, and the response what the server sent. */
    LIST(struct socket_message) messages;
    LIST(struct cue) cues; /* one for each part, in order; parts past the last cue follow at once */
};

/* The first value under `name`, in any letter case. Its `ptr` is NULL if there is none, or no message. */
struct slice message_header(const struct message *m, const char *name);
/* Both slices must outlive the message. */
void message_add_header(struct arena *arena, struct message *m, struct slice name, struct slice value);
/* "application/json" of "application/json; charset=utf-8", in the letter case sent. */
struct slice message_media_type(const struct message *m);
/* Has lists of its own, and borrows all text from `m`. */
struct message *message_borrow(struct arena *arena, const struct message *m);
struct message *message_copy(struct arena *arena, const struct message *m);

bool message_is_grpc(const struct message *m);
/* Whether a request asks for, or a response agrees to, a WebSocket. */
bool message_is_websocket(const struct message *m);

/* Whether a header describes one connection or the bytes on it, and so is never passed on. */
bool header_is_transport(struct slice name);
