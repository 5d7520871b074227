/*
 * Reads one direction of an HTTP/1.x connection. It does no I/O and reads no clock, and what it reports
 * never depends on where the input was split. Capture, the sink and the driver all use it.
 */
#pragma once

#include "core/wire/message.h"

enum http1_direction { HTTP1_REQUESTS, HTTP1_RESPONSES };

/* What follows a head, where the head alone cannot tell. */
enum http1_sequel {
    HTTP1_AS_FRAMED, /* what the head says; never a body after 1xx, 204 or 304 */
    HTTP1_NO_BODY,   /* the response to a HEAD */
    HTTP1_SWITCHED,  /* another protocol: after 101 or an accepted CONNECT. The reader stops for good */
};

struct http1_events {
    /* A head is whole. `m` keeps its address until on_message(), which always follows. */
    enum http1_sequel (*on_head)(void *user, struct message *m);
    /*
     * A message has ended, whole or not, and its body is decoded. An interim response is a message too.
     * `m` lives in `arena`: keep it with arena_absorb(), or it is freed on return.
     */
    void (*on_message)(void *user, struct message *m, struct arena *arena);
    /* Bytes were passed over because they are not HTTP/1. The reader resumes at the next head. */
    void (*on_skipped)(void *user, size_t len);
    /* Optional. A piece of the body of `m` as it comes, still in its content coding. */
    void (*on_piece)(void *user, const struct message *m, struct slice bytes);
};

struct http1_reader;

/* Borrows `events`. Requests get the scheme "http" unless their target names another. */
struct http1_reader *http1_reader_new(enum http1_direction direction, const struct http1_events *events,
                                      void *user);
/* Not from inside an event. A message in progress is dropped with no event. */
void http1_reader_free(struct http1_reader *reader);

/* Returns how many bytes were HTTP/1: all of them, unless the protocol was switched. */
size_t http1_feed(struct http1_reader *reader, struct slice bytes, int64_t now_ns);
/*
 * `lost` bytes will never come. That costs the message they fall in, and no other. Returns true if they are
 * known to lie within one body, so that no head can be among them.
 */
bool http1_gap(struct http1_reader *reader, uint64_t lost, int64_t now_ns);
/*
 * Ends what is in progress. Only an `orderly` close completes a body that has no stated length. If bytes come
 * after all, the reader resumes at the next head.
 */
void http1_end(struct http1_reader *reader, bool orderly, int64_t now_ns);

/* The memory taken by the reader and the message in progress. */
size_t http1_held_bytes(const struct http1_reader *reader);
