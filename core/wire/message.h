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
#define OMITTED_UNINSPECTABLE "uninspectable" /* redaction cannot tell what it holds */

struct message {
    struct slice method, scheme, host, target; /* of a request; the target is a path and query */
    int status;                                /* of a response */
    /* As sent, so those that give coding and length may not describe `body`. Senders write their own. */
    header_list headers, trailers;
    struct slice body;    /* without transfer or content coding */
    struct slice omitted; /* if not empty, why `body` is */
    bool unfinished;      /* it was cut off or still open: `body` is what had come */
    int64_t started_ns, ended_ns;
};

/* The first value under `name`, in any letter case. Its `ptr` is NULL if there is none, or no message. */
struct slice message_header(const struct message *m, const char *name);
/* Both slices must outlive the message. */
void message_add_header(struct arena *arena, struct message *m, struct slice name, struct slice value);
/* "application/json" of "application/json; charset=utf-8", in the letter case sent. */
struct slice message_media_type(const struct message *m);
struct message *message_copy(struct arena *arena, const struct message *m);

/* Whether a header describes one connection or the bytes on it, and so is never passed on. */
bool header_is_transport(struct slice name);
