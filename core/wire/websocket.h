/* WebSocket frames (RFC 6455, with RFC 7692's compression). No I/O; the result never depends on the splits.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/wire/message.h"

struct websocket_events {
    /* The body is borrowed for the call. Nothing follows a close. */
    void (*on_message)(void *user, const struct socket_message *message);
    /* May be NULL. */
    void (*on_ping)(void *user, struct slice payload);
};

struct websocket_reader; /* of one direction */

/* `deflate`: permessage-deflate was agreed. Borrows `events`. */
struct websocket_reader *websocket_reader_new(bool deflate, const struct websocket_events *events,
                                              void *user);
void websocket_reader_free(struct websocket_reader *reader);
/* False, for good, once the bytes are not WebSocket or a message passes MAX_BODY_BYTES. */
MUST_CHECK bool websocket_feed(struct websocket_reader *reader, struct slice bytes);
/* Which of the two it was. */
bool websocket_too_large(const struct websocket_reader *reader);
/* Whether a message has begun and not ended. */
bool websocket_in_message(const struct websocket_reader *reader);
size_t websocket_held_bytes(const struct websocket_reader *reader);

/* One uncompressed frame. A client must mask, and a server must not. */
void websocket_write(struct buffer *out, const struct socket_message *message, bool masked);
void websocket_write_pong(struct buffer *out, struct slice payload, bool masked);
/* Appends the Sec-WebSocket-Accept that answers `key`. */
void websocket_accept(struct buffer *out, struct slice key);
