/* Writes HTTP/1.1. Coding and length headers describe the bytes written, whatever the message was recorded
 * with. */
#pragma once

#include "core/base/buffer.h"
#include "core/wire/message.h"

/* For a WebSocket, only the upgrade. */
void http1_write_request(struct buffer *out, const struct message *request);
void http1_write_response(struct buffer *out, const struct message *request, const struct message *response);

/*
 * Writes only the head, if the response is an event stream or unfinished; else nothing, and returns false.
 * Its body then follows in chunks.
 */
bool http1_write_stream_head(struct buffer *out, const struct message *request,
                             const struct message *response);
void http1_write_chunk(struct buffer *out, struct slice bytes);
void http1_write_last_chunk(struct buffer *out, const struct message *m);

/* The 101 that accepts `request`, with no extension. */
void http1_write_socket_response(struct buffer *out, const struct message *request,
                                 const struct message *response);

/* False for a transport header, and for one whose text would break out of its line. */
bool header_is_sendable(const struct header *header);
